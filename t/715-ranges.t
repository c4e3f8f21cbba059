#!/usr/bin/perl
# How far a verdict can be trusted: the ranges of a calibrated machine, and a preset's assumed values.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use Test::More;

my @RIVALS = ( '--backend', 'host:recursive-doubling,host:ring', qw(--collective allreduce --check off) );
my $TRUTH  = { host => { overhead => '300ns', reduce_rate => '5GB/s' }, network => { bandwidth => '2GB/s', latency => '1us' } };

sub recorded {
    my @options = @_;
    my $path    = scratch();
    succeeds( 'run', @options, '-o', $path );
    return $path;
}

# Results of the true machine, where each job and each case is off by its own factor.
sub real_times {
    my ( $spread, $ranks ) = @_;
    my $document = read_json( recorded( '--machine', write_json( scratch(), $TRUTH ), @RIVALS, '--ranks', $ranks, qw(--sizes 64..1M) ) );
    for my $result ( @{ $document->{results} } ) {
        my $own = $result->{ranks} * log( $result->{bytes} ) * length $result->{label};
        $result->{time_ns} = { median => $result->{time_ns}{median} * exp $spread * ( sin( $result->{ranks}**2 ) + sin $own**2 ) };
    }
    return $document;
}

sub calibrated {
    my ($document) = @_;
    my $path = scratch();
    succeeds( 'calibrate', write_json( scratch(), $document ), '-o', $path );
    return $path;
}

sub width {
    my ( $machine, %options ) = @_;
    my %case = ( qw(--backend host:ring --ranks 8 --sizes 4K), %options );
    my ($result) = results( '--machine', $machine, qw(--check off --collective allreduce), %case );
    return $result->{model}{range_ns}[1] / $result->{model}{range_ns}[0];
}

my $NOISY = calibrated( real_times( 0.15, '3,4,6,8,12' ) );

subtest 'ranges hold the times of other jobs' => sub {
    my @real      = @{ real_times( 0.15, '5,7,10,24' )->{results} };
    my @predicted = results( '--machine', $NOISY, @RIVALS, '--ranks', '5,7,10,24', qw(--sizes 64..1M) );
    my $inside    = grep {
        my ( $low, $high ) = @{ $predicted[$_]{model}{range_ns} };
        $low <= $real[$_]{time_ns}{median} && $real[$_]{time_ns}{median} <= $high;
    } keys @real;
    cmp_ok( $inside / @real, '>=', 0.85, 'nearly all of them' );
    cmp_ok( width($NOISY),   '<',  2.2,  'without being much wider than their scatter' );
};

subtest 'what widens a range' => sub {
    my $clean = calibrated( real_times( 0, '3,4,6,8,12' ) );
    my $usual = width($clean);
    cmp_ok( width($NOISY), '>', 1.2 * $usual, 'scatter among the jobs' );
    cmp_ok( width( $clean, qw(--ranks 48) ),  '>', 1.05 * $usual,                   'more ranks' );
    cmp_ok( width( $clean, qw(--ranks 192) ), '>', width( $clean, qw(--ranks 48) ), 'and yet more' );
    cmp_ok( width( $clean, qw(--sizes 64M) ), '>', width( $clean, qw(--sizes 1M) ), 'longer messages' );
    cmp_ok( width( $clean, qw(--backend host:rabenseifner) ), '>', 1.2 * $usual, 'an algorithm that was not fitted' );

    my $repeated = real_times( 0, '3,4,6,8,12' );
    my @once     = @{ $repeated->{results} };
    for my $factor ( 0.7, 1.4 ) {
        push @{ $repeated->{results} }, map { +{ %{$_}, time_ns => { median => $factor * $_->{time_ns}{median} } } } @once;
    }
    cmp_ok( width( calibrated($repeated) ), '>', 1.95, 'scatter among repeats, whose median fits exactly' );

    my $short = real_times( 0, '3,4,6,8,12' );
    @{ $short->{results} } = grep { $_->{bytes} == 64 } @{ $short->{results} };
    my $open = read_json( calibrated($short) )->{calibration}{range}{open_moving};
    cmp_ok( $open->[-1], '>', 1.5, 'a bandwidth that short messages leave open' );
};

sub from_log {
    my ( $test, $column, $rows, @options ) = @_;
    my $path = scratch();
    succeeds( 'import', write_file( scratch('osu.log'), "# OSU MPI $test Test v7.4\n# Size $column\n" . join q{}, @{$rows} ), @options, '-o', $path );
    return calibrated( read_json($path) );
}

# The true link takes 1.6 us and carries 12 GB/s.
subtest 'a log that cannot show the link' => sub {
    my $holds = sub {
        my ( $machine, $bytes, $key ) = @_;
        my ($result) = results( '--machine', $machine, qw(--collective pingpong --ranks 2 --sizes), $bytes );
        my ( $true, $low, $high ) = ( 1600 + $bytes / 12, @{ $result->{model}{range_ns} } );
        ok( $low < $true && $true < $high, "a pingpong of $bytes B takes $true ns, in $low to $high" );
        ok( read_json($machine)->{calibration}{undetermined}{$key}, "and $key is not determined" );
        return ( $result->{time_ns}{median} / $true, $high / $low );
    };
    my $latency = sub {
        my ( $handshake_us, @powers ) = @_;
        return from_log( 'Latency', 'Avg Latency(us)', [ map { sprintf "%d %.2f\n", 2**$_, 1.6 + $handshake_us + $_ / 100 + 2**$_ / 12_000 } @powers ] );
    };
    for my $powers ( [3], [ 0 .. 6 ] ) {
        my ( $ratio, $width ) = $holds->( $latency->( 0, @{$powers} ), 2**24, 'network.bandwidth' );
        cmp_ok( abs log $ratio, '<', log 2, 'a usual link is assumed' );
        cmp_ok( $width,         '<', 300,   'and the range is that of real links' );
    }
    cmp_ok( read_json( $latency->( 40, 20 .. 22 ) )->{calibration}{median_error}, '<', 0.02, 'a latency that long messages do show is fitted' );
    $holds->( $latency->( 5, 16 .. 22 ), 8, 'network.latency' );
    $holds->( from_log( 'Bandwidth', 'Bandwidth (MB/s)', [ map { sprintf "%d %.2f\n", 2**$_, 2**$_ / ( 0.25 + 2**$_ / 12_000 ) } 0 .. 22 ] ), 8, 'network.latency' );
};

subtest 'allreduces cannot tell a slow sum from a slow link' => sub {
    my $truth   = write_json( scratch(), { host => { reduce_rate => '4GB/s' }, network => { bandwidth => '25GB/s', latency => '2us' } } );
    my $machine = calibrated( read_json( recorded( '--machine', $truth, qw(--collective allreduce --backend host:recursive-doubling --ranks 8 --sizes 8..1M) ) ) );
    my ( $true, $fitted ) = map { results( '--machine', $_, qw(--collective bcast --backend host:binomial --ranks 8 --sizes 1M) ) } $truth, $machine;
    cmp_ok( $fitted->{model}{range_ns}[0], '<', $true->{time_ns}{median},       'a bcast may be as fast as the true one' );
    cmp_ok( $fitted->{model}{range_ns}[1], '<', 3 * $fitted->{time_ns}{median}, 'but not as much slower' );
    cmp_ok( width( $machine, qw(--sizes 1M) ), '<', 3, 'an allreduce is known all the same' );
};

subtest "a library's change of algorithm is no protocol" => sub {
    my @rows    = map { sprintf "%d %.2f\n", 2**$_, ( $_ > 9 ? 12 : 5 ) + 2**$_ / 3000 } 2 .. 20;
    my $sources = read_json( from_log( 'Allreduce Latency', 'Avg Latency(us)', \@rows, qw(--ranks 8) ) )->{sources};
    is_deeply( [ grep { $sources->{$_} =~ /\Afitted/x } sort keys %{$sources} ], [qw(network.bandwidth network.latency)], 'one job gives only the link' );
};

subtest 'tables, verdicts and figures' => sub {
    my $path = recorded( '--machine', $NOISY, @RIVALS, qw(--ranks 8 --sizes 64..1M) );
    my %times;
    for my $result ( @{ read_json($path)->{results} } ) {
        push @{ $times{ $result->{bytes} } }, [ $result->{time_ns}{median}, $result->{model}{range_ns}[1] ];
    }
    my $near = grep { my ( $best, $next ) = sort { $a->[0] <=> $b->[0] } @{$_}; $next->[0] < $best->[1] } values %times;
    my $winners = succeeds( 'report', $path, qw(--show winners) )->{out};
    cmp_ok( $near, '>', 0, 'near the crossover, the lead lies within the range' );
    cmp_ok( scalar( () = $winners =~ /unclear: .* cannot[ ]tell/gx ), '>=', $near, 'and is "cannot tell"' );
    like( $winners, qr/^ \s+ 64[ ]B \s+ host:recursive-doubling/mx, 'a wide lead is a win' );
    like( succeeds( 'report', $path, qw(--show times) )->{out}, qr/90%[ ]range/x, 'the table has the range' );

    my ( $head, $row ) = map { [ split /,/x ] } split /\r?\n/x, succeeds( 'report', $path, qw(--format csv) )->{out};
    my ($column) = grep { $head->[$_] eq 'range_high_ns' } keys @{$head};
    cmp_ok( abs( $row->[$column] / $times{64}[0][1] - 1 ), '<', 1e-4, 'so has the CSV' );
    succeeds( 'plot', $path, '-o', scratch('band.svg') );
    like( read_file( scratch('band.svg') ), qr/90%[ ]ranges/x, 'and the figure' );

    my $swept = recorded( '--machine', $NOISY, qw(--backend host:ring --collective allreduce --ranks 8 --sizes 1M --set), 'network.bandwidth=2GB/s,2.2GB/s' );
    unlike( succeeds( 'report', $swept, qw(--by network.bandwidth --show winners) )->{out}, qr/cannot[ ]tell/x, 'one algorithm shares its error with itself' );
};

subtest 'copies that no result shows' => sub {
    my $fast     = { network => { bandwidth => '100GB/s', latency => '1us' } };
    my $machine  = calibrated( read_json( recorded( '--machine', write_json( scratch(), $fast ), qw(--collective pingpong --ranks 2 --sizes 8..4M) ) ) );
    my @bruck    = qw(--collective alltoall --backend host:bruck --ranks 16 --sizes 256K --check off);
    my ($truth)  = results( '--machine', write_json( scratch(), { %{$fast}, host => { copy_rate => '12GB/s' } } ), @bruck );
    my ($guess)  = results( '--machine', $machine, @bruck );
    my $real_ns  = $truth->{time_ns}{median};
    my ( $low, $high ) = @{ $guess->{model}{range_ns} };
    ok( $low <= $real_ns && $real_ns <= $high, 'are not free' ) or diag "$real_ns is outside $low to $high";
};

subtest 'other machines' => sub {
    ok( !( results( '--machine', write_json( scratch(), $TRUTH ), @RIVALS, qw(--ranks 4 --sizes 8) ) )[0]{model}{range_ns}, 'no range without a calibration' );
    cmp_ok( width( source_path('t/fixtures/0.1.0/calibrated.json') ), '>', 1.5, 'a file of 0.1.0 has the assumed one' );
    my $damaged = read_json($NOISY);
    $damaged->{calibration}{range} = { unseen => [ 'x', -1 ], per_doubling => 1e300, open_reducing => 7 };
    cmp_ok( width( write_json( scratch(), $damaged ), qw(--backend host:rabenseifner) ), '>', 1.5, 'as has a damaged one' );
};

subtest 'assumed values' => sub {
    my @case    = ( qw(--machine fat-tree-cluster --ranks 16 --collective allreduce --sizes 8 --check off --backend), 'host:recursive-doubling,fpga' );
    my $section = sub { succeeds( 'report', recorded(@_), qw(--show assumptions) )->{out} };
    my $lead    = sub { my ( $host, $card ) = results( @case, @_ ); $host->{time_ns}{median} > $card->{time_ns}{median} };
    my $assumed = qr/ (\w+[.]\w+) \s{2,} [\d.]+[ ]?\S* /x;
    my @found   = $section->(@case) =~ m{ $assumed \s{2,} ([\d.]+)[ ](\S+) \s{2,} ([x/]) }gx;
    ok( @found, 'some are listed' );
    while ( my ( $key, $value, $unit, $way ) = splice @found, 0, 4 ) {
        isnt( $lead->( '--set', "$key=$value$unit" ), $lead->(), "$key=$value$unit reverses the verdict" );
        my $nearer = $way eq 'x' ? $value / 1.1 : $value * 1.1;
        is( $lead->( '--set', "$key=$nearer$unit" ), $lead->(), 'and a tenth less does not' ) if $unit =~ /s|Hz/x;
    }
    like( $section->(@case), qr/fpga[.]bus_latency/x, "a device's default is assumed" );
    unlike( $section->( @case, qw(--set fpga.bus_latency=400ns) ), qr/fpga[.]bus_latency/x, 'a value that was given is not' );
    unlike( $section->( '--machine', write_json( scratch(), $TRUTH ), @RIVALS, qw(--ranks 8 --sizes 8) ), qr/Assum/x, 'nor is one without a source' );
    like( $section->( @case, qw(--backend switch) ), qr/(?:fpga|switch)[ ]over[ ]host/x, 'the host is tried, even where it comes third' );
    succeeds( 'run', @case, '--report', scratch('page') );
    like( read_file( scratch('page') . '/index.html' ), qr/fpga[.]bus_latency/x, 'the page has the section' );
};

done_testing;
