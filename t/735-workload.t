#!/usr/bin/perl
# run --workload: which cases it takes, and the arithmetic of the program's time.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use List::Util qw(sum uniq);
use Test::More;

my @machine = qw(--machine torus-cluster);
my %UNIT    = ( ns => 1, us => 1e3, ms => 1e6, s => 1e9 );
my $TIME    = qr/[\d.]+ [num]?s/;

sub profiled {
    my @given = @_;
    my ( $collective, $ranks, $bytes, $calls, $call_ns, @more ) = @given;
    return {
        collective => $collective, ranks => $ranks, bytes => $bytes, calls => $calls,
        backend => 'host', algorithm => 'library', source => 'profiled', status => 'ok',
        time_ns => { mean => $call_ns, rank_mean => 3 * $call_ns },
        profile => { waiting_ns => 2 * $call_ns * $calls * $ranks / 16 },
        @more
    };
}

sub profile_of {
    my (@results) = @_;
    return write_json( scratch(),
        { format => 'collbench/1', program => { name => 'app', ranks => 16, nodes => 4, wall_ns => 1e9 }, results => \@results } );
}

sub forecast {
    my (@arguments) = @_;
    my $path = scratch();
    my $run  = succeeds( 'run', '--workload', @arguments, '-o', $path );
    return { %{ read_json($path) }, path => $path, text => $run->{out} =~ s/\s+/ /gr };
}

sub median_of {
    my ( $run, $label, $collective ) = @_;
    return map { $_->{time_ns}{median} } grep { $_->{label} eq $label && $_->{collective} eq $collective } @{ $run->{results} };
}

# One test: the row of `label` has these two times, to the three digits that it prints.
sub has_row {
    my ( $run, $label, @expected ) = @_;
    my @found = map { /(\S+) (\S+)/ && $1 * $UNIT{$2} } $run->{text} =~ /\Q$label\E ($TIME) ($TIME)/;
    return ok( @found == 2 && !grep( { abs( $found[$_] / $expected[$_] - 1 ) > 0.006 } 0, 1 ), "the row of $label" )
      || diag "@expected in $run->{text}";
}

my $app = profile_of(
    profiled( 'allreduce',         16, 8,    10_000, 10_000, datatype => 'double', op => 'sum' ),
    profiled( 'alltoallv',         4,  4096, 4000,   50_000 ),
    profiled( 'bcast',             16, 4,    10,     1000 ),
    profiled( 'neighbor-alltoall', 16, 64,   100,    100_000 ),
);
my $run = forecast( $app, @machine, qw(--backend switch) );
is_deeply(
    [ map { "@{$_}{qw(label collective ranks bytes)}" } @{ $run->{results} } ],
    [ 'host allreduce 16 8', 'switch allreduce 16 8', 'host alltoall 4 4096', 'switch alltoall 4 4096' ],
    'the cases that hold the time are run, by the host too'
);
my ( $host, $switch ) =
  map { 10_000 * sum( median_of( $run, $_, 'allreduce' ) ) + 1000 * sum( median_of( $run, 'host', 'alltoall' ) ) } qw(host switch);
has_row( $run, 'as profiled', 150e6,   1e9 );
has_row( $run, 'host',        $host,   850e6 + $host );
has_row( $run, 'switch',      $switch, 850e6 + $switch );
my ( $speedup, $low, $high ) = $run->{text} =~ /switch .*? ([\d.]+)x \[([\d.]+), ([\d.]+)\]/;
is( $speedup, sprintf( '%.2f', ( 850e6 + $host ) / ( 850e6 + $switch ) ), 'the speed-up is of the whole program' );
ok( $low < $speedup && $speedup < $high, 'within its range' );
like( $run->{text}, $_, "it says $_" )
  for qr/With switch, the host does 1 of 2 cases [(]alltoallv/, qr/1 case in the last 1%/, qr/1 case of neighbor-alltoall/,
  qr/320 ms that ranks wait/, qr/alltoallv as alltoall/;

like( succeeds( 'report', $run->{path} )->{out}, qr/\A\W*What the program would take/, 'the report leads with it' );
succeeds( 'report', $run->{path}, '-o', scratch('page.html') );
like( read_file( scratch('page.html') ), qr/whole program.*<svg.*the rest.*Contents/s, 'as does the page, with a figure' );
succeeds( 'plot', $run->{path}, qw(--kind program -o), scratch('program.svg') );

my $scaled = forecast( $app, @machine, qw(--backend host --ranks), '32,64' );
is_deeply( [ map { "@{$_}{qw(collective ranks)}" } @{ $scaled->{results} } ],
    [ 'allreduce 32', 'alltoall 4', 'allreduce 64' ], 'only the whole communicator grows' );
like( $scaled->{text}, qr/app on 32 ranks.*app on 64 ranks.*weak scaling/, 'under a stated assumption' );
my $growing = profile_of( profiled( 'barrier', 16, 0, 10_000, 10_000 ), profiled( 'alltoall', 16, 4096, 10, 50_000 ) );
like( forecast( $growing, @machine, qw(--backend host) )->{text}, qr/1 case in the last 1%/, 'a brief alltoall is left out' );
is( scalar median_of( forecast( $growing, @machine, qw(--backend host --ranks 64) ), 'host', 'alltoall' ), 1, 'but not of a larger job' );
my $swept = forecast( $app, @machine, qw(--backend host --set), 'network.latency=1us,2us' );
is( scalar( uniq $swept->{text} =~ /host ($TIME) $TIME \[/g ), 2, 'each machine of a sweep has its answer' );

my $odd = forecast(
    profile_of(
        profiled( 'allreduce', 16, 12, 1000, 9000, datatype => 'double-int', op => 'maxloc' ),
        map( { profiled( 'bcast', 4, 1024, 4000, 9000, nodes => 4 / $_, ranks_per_node => $_ ) } 1, 4 ),
        profiled( 'barrier', 16, 0, 10_000, 100, conditions => { mode => 'nonblocking' } ),
    ),
    @machine, qw(--backend switch --ranks-per-node 4)
);
like( $odd->{text}, qr/[(]double-int maxloc[)] 1000 9 ms $TIME by the host/, 'no device gets credit for maxloc' );
is_deeply( [ uniq map { $_->{nodes} } grep { $_->{collective} eq 'bcast' } @{ $odd->{results} } ], [ 4, 1 ], 'a column is not a row' );
like( $odd->{text}, qr/nonblocking barrier 10000 1 ms 1 ms 1 ms/, 'what was hidden stays hidden' );

my $anchored = forecast( $run->{path}, @machine, qw(--backend switch) );
my $shorter  = 50e6 + 100e6 * sum( median_of( $run, 'switch', 'allreduce' ) ) / sum( median_of( $run, 'host', 'allreduce' ) );
has_row( $anchored, 'host',   150e6,    1e9 );
has_row( $anchored, 'switch', $shorter, 850e6 + $shorter );

# Half of the 200 ms in these calls is stalls.
my $stalled = profile_of( profiled( 'barrier', 16, 0, 10_000, 20_000, time_ns => { mean => 20_000, median => 10_000 } ) );
my $busy    = forecast( $stalled, @machine, qw(--backend host) );
my $calls   = 10_000 * sum( median_of( $busy, 'host', 'barrier' ) );
has_row( $busy, 'as profiled', 100e6,  1e9 );
has_row( $busy, 'host',        $calls, 900e6 + $calls );
like( $busy->{text}, qr/keeps the 100 ms more that slow calls took/, 'stalls are no saving' );

unlink $app;
is_deeply( [ results( $run->{path} ) ], $run->{results}, 'the run repeats without the profile' );

my $csv = forecast( write_file( scratch(), "\xef\xbb\xbfCollective;Ranks;Size;Calls;Time\r\nMPI_Allreduce;8;1K;30;\r\nMPI_Allreduce;8;1K;70;\r\ncompute;;;;2ms\r\n" ),
    @machine, qw(--backend host) );
my $hundred = 100 * sum( median_of( $csv, 'host', 'allreduce' ) );
has_row( $csv, 'host', $hundred, 2e6 + $hundred );
my $plain = write_file( scratch(), "collective,ranks,bytes,calls\nbarrier,2,,5\nbcast,2,64,5\n" );
like( forecast( $plain, qw(--iterations 10) )->{text}, qr/[(]measured[)].*no row 'compute'/, 'a workload can be measured' );

for my $case (
    [ 'called calls',       "collective,ranks,bytes,time_us\nbcast,4,8,1\n" ],
    [ 'allreduce',          "collective,ranks,bytes,calls\nalreduce,4,8,1\n" ],
    [ 'calls is missing',   "collective,ranks,bytes,calls\nbcast,4,8,\n" ],
    [ 'called ranks',       "collective,bytes,calls\nbcast,8,1\n" ],
    [ 'calls',              "collective,ranks,bytes,calls\nbcast,4,8,-1\n" ],
    [ 'column time_us',     "collective,ranks,bytes,calls,time\nbcast,4,8,1,5\n" ],
    [ 'counts no calls',    '{"format": "collbench/1", "results": []}' ],
  )
{
    refuses( $case->[0], 'run', @machine, '--workload', write_file( scratch(), $case->[1] ) );
}
refuses( 'leave out --sizes', 'run', @machine, '--workload', $plain, qw(--sizes 8) );
refuses( 'for one machine', 'run', @machine, '--workload', $swept->{path} );
refuses( 'one of the inputs', 'run', @machine, '--workload', $plain, '--force', '-o', $plain );

# An algorithm that halves a fifth of the program's time.
my @sweep = map {
    {
        collective => 'bcast', ranks => 16, bytes => 1024, backend => 'host', algorithm => 'library', source => 'measured', status => 'ok',
        label => "host:library$_->[0]", options => $_->[1], time_ns => { median => $_->[2], ci95 => [ $_->[2] - 10, $_->[2] + 10 ] },
    }
} [ q{}, {}, 8000 ], [ ':force=binomial', { force => 'binomial' }, 4000 ];
my $tuned = profile_of( profiled( 'bcast', 16, 1000, 20_000, 10_000 ), profiled( 'barrier', 16, 0, 20_000, 5000 ) );
my @tune  = ( qw(--for openmpi -o), scratch('rules') );
like(
    succeeds( 'tune', write_json( scratch(), { format => 'collbench/1', results => \@sweep } ), '--workload', $tuned, @tune )->{out} =~ s/\s+/ /gr,
    qr/900 ms in place of 1 s.* 1[.]11x.*1 of its 2/,
    'tune predicts the gain'
);
refuses( 'run --workload', 'tune', $tuned, @tune, '--force' );

done_testing;
