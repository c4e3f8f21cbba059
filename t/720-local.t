#!/usr/bin/perl
# Calibrating from a live run, and devices on a fit of this machine. No test depends on a time.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use List::Util qw(uniq);
use Test::More;

my @LAUNCH = ( mpiexec(), qw(--bind-to core -n) );
my @SMALL  = ( qw(--collective allreduce --iterations 10 --sizes), '8,64K' );

sub series {
    my ($document) = @_;
    return [ uniq map { "$_->{label} $_->{source} $_->{status}" } @{ $document->{results} } ];
}

subtest 'calibrate under a launcher' => sub {
    my $path = scratch('here.json');
    my $run  = execute( @LAUNCH, 2, program(), 'calibrate', '-o', $path );
    is( $run->{status}, 0, 'succeeds' ) or diag $run->{err};
    my $machine = read_json($path);
    is( $machine->{name}, 'here', 'named after the file' );
    like( $machine->{sources}{'host.reduce_rate'}, qr/\Afitted/x, 'the reduction is timed' );
    is( $machine->{calibration}{series}{'pingpong host:direct'}{bytes}[0], 1, 'and so is pingpong' );
    is( scalar( () = $run->{out} =~ /shared[ ]one[ ]node/gx ), 1, 'one rank says what stood for the network' );
    is( ( results( '--machine', $path, @SMALL ) )[0]{status}, 'ok', 'the model takes the file' );
    my @chain = qw(--collective bcast --backend host:chain --ranks 3 --sizes 64K --iterations 1);
    is_deeply(
        ( results( '--machine', $path, qw(--set host.overhead=0 --set nic.gap=0), @chain ) )[0]{options},
        ( results(@chain) )[0]{options},
        'and predicts the segment that a measured run takes'
    );
    is( execute( @LAUNCH, 1, program(), 'calibrate' )->{status}, 2, 'one rank is too few' );
};

subtest 'within a node and between nodes' => sub {
    my %two_nodes = ( env => { MPIR_CVAR_NUM_CLIQUES => 2, MPIR_CVAR_CLIQUES_BY_BLOCK => 1 } );
    my ($probe) = results( \%two_nodes, qw(--collective barrier --backend host:linear --ranks 4 --iterations 1) );
    plan skip_all => 'this MPI cannot pretend to have two nodes' if $probe->{measurement}{nodes} != 2;
    my $path = scratch();
    succeeds( \%two_nodes, qw(calibrate --ranks 4 -o), $path );
    my $machine = read_json($path);
    is( $machine->{host}{ranks_per_node}, 2, 'the size of a node' );
    is_deeply( $machine->{calibration}{series}{'pingpong host:direct'}{ranks}, [ 2, 3 ], 'a pair in a node, and one across two' );
    ok( !$machine->{calibration}{one_node}, 'nothing stands in for the network' );
};

subtest 'devices beside the measured host' => sub {
    my $path = scratch();
    my @run  = ( 'run', @SMALL, '--backend', 'host,fpga,switch,peach', qw(--ranks 2 --set), 'fpga.clock=100MHz,400MHz', '-o', $path );
    my $run  = succeeds(@run);
    like( $run->{out}, qr/The[ ]model's[ ]error/x, 'the error is shown' );
    my $document = read_json($path);
    is_deeply(
        series($document),
        [ 'host measured ok', 'peach measured unsupported', 'host:auto measured ok', 'fpga modelled ok', 'switch modelled ok', 'host:auto modelled ok' ],
        'what is measured and what is modelled'
    );
    my @auto = grep { $_->{label} eq 'host:auto' } @{ $document->{results} };
    is( scalar( uniq map { "$_->{bytes} $_->{algorithm}" } @auto ), 2, 'both run the same algorithm' );
    my @fpga = grep { $_->{backend} eq 'fpga' && $_->{bytes} == 8 } @{ $document->{results} };
    cmp_ok( $fpga[0]{time_ns}{median}, '>', $fpga[1]{time_ns}{median}, '--set reaches the device' );
    ok( !$fpga[0]{model}{extrapolated}, 'inside the calibrated range' );

    my @again = results( '--machine', write_json( scratch(), $document->{machines}{local} ),
        qw(--backend fpga --collective allreduce --sizes 8 --ranks 2 --set fpga.clock=100MHz) );
    is_deeply( $again[0]{time_ns}, $fpga[0]{time_ns}, 'the recorded machine is the one that was used' );

    my $cut = read_json($path);
    $cut->{complete} = \0;
    $cut->{results}[$_]{case} = $_ + 0 for keys @{ $cut->{results} };
    splice @{ $cut->{results} }, -5;
    write_json( $path, $cut );
    succeeds( @run, '--resume' );
    is_deeply( read_json($path)->{$_}, $document->{$_}, "a resumed run has the same $_" ) for qw(machines results);
};

subtest 'a device alone, on more ranks than there are' => sub {
    my $path = scratch();
    my $run  = execute( @LAUNCH, 2, program(), qw(run --collective barrier --backend switch --ranks), '2,512', '-o', $path );
    is( $run->{status}, 0, 'succeeds under a launcher' ) or diag $run->{err};
    is_deeply(
        [ map { "$_->{ranks} $_->{label} $_->{source} " . ( $_->{model}{extrapolated} ? 'marked' : $_->{status} ) } @{ read_json($path)->{results} } ],
        [   '2 host:auto measured ok',
            '512 host:auto measured unsupported',
            '2 switch modelled ok',
            '2 host:auto modelled ok',
            '512 switch modelled marked',
            '512 host:auto modelled marked'
        ],
        'the host joins it, measured as far as the ranks go, and the larger job is marked'
    );
};

done_testing;
