#!/usr/bin/perl

# Machine files and --set, as people write them.

use strict;
use warnings;

use FindBin;
use Test::More;
use lib "$FindBin::Bin/lib";
use Collbench;

my $clean = <<'JSON';
{"format": "collbench-machine/1", "name": "mine",
 "host": {"overhead": "300ns", "reduce_rate": "7GB/s", "ranks_per_node": 1},
 "nic": {"engines": 4, "gap": "50ns"},
 "network": {"topology": "torus", "shape": "4x4x2", "bandwidth": "5GB/s",
             "latency": "500ns", "hop_latency": "100ns", "mtu": 1024, "header": 64}}
JSON
my @case = qw(--backend host --collective pingpong --sizes 2K);

sub machine { my ($text) = @_; return ( '--machine', write_file( scratch() . '.json', $text ) ) }

# 2 x 300 + 500 + 100 ns, and 2 packets of 1,088 bytes at 5 a nanosecond.
my $expected_ns = 1200 + 435.2;
my ($result) = results( machine($clean), @case );
is( $result->{time_ns}{median},           $expected_ns, 'a machine file gives its times' );
is( "@{$result}{qw(machine ranks shape)}", 'mine 32 4x4x2', 'its name and its size' );

my %typed = (
    'a byte-order mark and CRLF' => "\xef\xbb\xbf" . $clean =~ s/\n/\r\n/gr,
    'capitals'                   => uc $clean,
    'spaces before units'        => $clean =~ s/(\d)(ns|GB)/$1 $2/gr,
    'other units' => $clean =~ s/300ns/0.3\xc2\xb5s/r =~ s{5GB/s}{40 Gbit/s}r =~ s/1024/"1KiB"/r,
    'numbers in quotes' => $clean =~ s/: (\d+)/: "$1"/gr,
    'whole reals'       => $clean =~ s/: (\d+)/: $1.0/gr,
    'hyphens in keys'   => $clean =~ tr/_/-/r,
);
for my $form ( sort keys %typed ) {
    is( ( results( machine( $typed{$form} ), @case ) )[0]{time_ns}{median}, $expected_ns, $form );
}

for my $row (
    [ 'hop_latency', 'hop_latancy', q{'network.hop_latancy'; did you mean 'network.hop_latency'} ],
    [ '"nic"',       '"nik"',       q{'nik'; did you mean 'nic'} ],
    [ 'torus',       'tours',       q{network.topology: unknown value 'tours'; did you mean 'torus'} ],
    [ '5GB/s',       '5GB/z',       q{did you mean 'GB/s'} ],
    [ '5GB/s',       '5Gb/s',       'bits or bytes' ],
    [ '5GB/s',       '0',           'out of range' ],
    [ '"300ns"',     '300',         q{host.overhead: '300' has no unit} ],
    [ '"300ns"',     '"0,3us"',     'is not a time' ],
    [ '"300ns"',     '"-1ns"',      'negative' ],
    [ '"300ns"',     'null',        'host.overhead' ],
    [ '"gap"',       '"engines"',   qr/[.]json:3:.*duplicate/ ],
    [ '"gap"',       '"Engines"',   'nic.engines is given twice' ],
    [ '"bandwidth": "5GB/s",', q{}, 'network.bandwidth is missing' ],
    [ 'machine/1',             'machine/2', 'collbench-machine/1' ],
  )
{
    my ( $good, $bad, $message ) = @{$row};
    refuses( $message, 'run', machine( $clean =~ s/\Q$good\E/$bad/r ), @case );
}
refuses( q{did you mean 'fugaku'}, qw(run --machine fugako) );
refuses( 'power of two',           qw(run --machine torus-cluster --set fpga.width=24) );

my @swept = results( machine($clean), @case, '--set', 'network.latency=500ns,1.5us' );
is_deeply( [ map { $_->{time_ns}{median} - $expected_ns } @swept ], [ 0, 1000 ], '--set sweeps' );
is( $swept[1]{set}{'network.latency'}, '1.5 us', 'and is recorded' );

for my $row ( [ 'torus-cluster --ranks 24', '24 4x3x2' ], [ 'torus-cluster --shape 6x5', '30 6x5' ],
    [ 'torus-cluster --shape 2x2 --set host.ranks_per_node=3', '12 2x2' ] )
{
    my ($sized) = results( '--machine', split( q{ }, $row->[0] ), @case );
    is( "@{$sized}{qw(ranks shape)}", $row->[1], 'the machine is resized' );
}

subtest 'a file that gives only fpga.latency says that the cards save its whole network.latency' => sub {
    my @barrier = qw(--collective barrier --ranks 2 --backend fpga:recursive-doubling --set);
    push @barrier, 'network.latency=500ns,4500ns';
    my @cards   = ( '"latency": "100ns"', '"latency": "100ns", "latency_saving": "500ns"', '"latency": "100ns", "latency_saving": 0' );
    my ( $old, $new, $none ) = map {
        [ map { $_->{time_ns}{median} } results( machine( $clean =~ s/"nic"/"fpga": {$_}, "nic"/r ), @barrier ) ]
    } @cards;
    is_deeply( $old, $new, 'as if it said so' );
    is( $old->[1] - $old->[0],  4000, 'and no more' );
    is( $none->[0] - $old->[0], 500,  'unless it says otherwise' );
    my ($as_is) = results( machine( $clean =~ s/"nic"/"fpga": {$cards[0]}, "nic"/r ), @barrier[ 0 .. 5 ] );
    is( $as_is->{time_ns}{median}, $old->[0], 'with --set or without' );
};

subtest 'chance' => sub {
    my @skewed = qw(--machine zynq --collective allreduce --sizes 1K --ranks 64 --backend);
    push @skewed, 'fpga:recursive-doubling,fpga:adaptive';
    my $verdict = sub {
        my $path = scratch();
        succeeds( 'run', @skewed, @_, '-o', $path );
        my ($row) = grep { /adaptive/x } split /\n/x, succeeds( 'report', $path, qw(--format csv) )->{out};
        return ( $row =~ /,(faster|slower|cannot[ ]tell|no[ ]difference)/x, read_json($path)->{results}[0]{time_ns} );
    };
    for my $chance ( [qw(--skew exponential:50us)], [qw(--noise 20us:2us)] ) {
        my ( $said, $time ) = $verdict->( @{$chance}, qw(--iterations 1) );
        is( $said, 'cannot tell', "one draw of @{$chance} settles nothing" );
        ok( !$time->{ci95}, 'and has no interval' );
    }
    is( ( $verdict->(qw(--skew 200us --iterations 1)) )[0], 'faster', 'a fixed skew is exact' );
    is( ( $verdict->(qw(--skew exponential:50us)) )[0],     'faster', 'a gain in a quarter of the calls is found' );
};

my @long = qw(--machine loggp --collective allreduce --ranks 100 --sizes 16M --check off --backend);
is( ( results( @long, qw(host:ring --max-events 1000000) ) )[0]{status}, 'ok', 'a schedule within --max-events is modelled' );
like( succeeds( 'run', @long, qw(host:ring --max-events 100 --dry-run) )->{out},
    qr/\A\s+to[ ]wait\s+case\n\s+-\s.*skipped:.*--max-events/x, 'a dry run tells what will be skipped' );

my %documented = read_file( source_path('docs/machines.md') ) =~ /^[|] `(\w+[.]\w+)` [|] (.*?) [|]/mg;
my %defaults =
  read_file( source_path('bench/machine/machine_keys.c') ) =~ /[{]"([\w.]+)", AT\S+ (?|NULL()|"(.*?)")/g;
s/^=(.*)/as `$1`/ for values %defaults;
cmp_ok( scalar keys %defaults, '>', 50, 'the table of keys is found' );
is_deeply( \%documented, \%defaults, 'the manual has each key, with its default' );

done_testing;
