#!/usr/bin/perl
# --ranks-per-node and --groups, measured on made-up hosts of two ranks, and modelled.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use Measuring qw(shared_library all_ok);
use Test::More;

my %HOSTS  = ( env => { LD_PRELOAD => shared_library( 't/fixtures/measure/hosts.c', '-ldl' ), ASAN_OPTIONS => 'verify_asan_link_order=0:detect_leaks=0' } );
my @QUICK  = qw(--iterations 1 --sync none);
my @LAUNCH = ( mpiexec(), qw(-n 4), program(), 'run', @QUICK, qw(--collective allreduce --sizes 8) );

sub places {
    my (@results) = @_;
    return [ map {"$_->{ranks} on $_->{nodes}x$_->{ranks_per_node} $_->{status}"} @results ];
}

sub launched {
    my (@options) = @_;
    my $path      = scratch();
    my $run       = execute( {%HOSTS}, @LAUNCH, @options, '-o', $path );
    is( $run->{status}, 0, "under a launcher: @options" ) or diag $run->{err};
    return read_json($path);
}

subtest 'ranks per node' => sub {
    my $filled = launched( '--ranks-per-node', '1,2' );
    is_deeply( places( @{ $filled->{results} } ), [ '2 on 2x1 ok', '4 on 2x2 ok' ], 'fills every node' );
    is( $filled->{nodes}, 2, 'and the file says how many they were' );
    is_deeply(
        places( @{ launched( '--ranks', '2,4', '--ranks-per-node', '1,2' )->{results} } ),
        [ '2 on 2x1 ok', '4 on 4x1 unsupported', '2 on 1x2 ok', '4 on 2x2 ok' ],
        'or as many as the ranks need'
    );
    is_deeply( places( results( @QUICK, qw(--collective barrier --ranks-per-node 2) ) ), ['2 on 1x2 ok'], 'alone, there is one node' );

    my @model = qw(--machine fat-tree-cluster --set network.nodes=4 --collective allreduce --sizes 64K --backend host:ring);
    my @swept = results( @model, '--ranks-per-node', '1,4' );
    is_deeply( places(@swept), [ '4 on 4x1 ok', '16 on 4x4 ok' ], 'the model fills its machine' );
    is_deeply( $swept[1]{time_ns}, ( results( @model, qw(--set host.ranks_per_node=4) ) )[0]{time_ns}, 'as --set would' );
    refuses( 'give only one', 'run', @model, qw(--ranks-per-node 2 --set host.ranks_per_node=4) );
    refuses( 'give --ranks too', qw(run --ranks-per-node 2 --launcher srun) ) if !$ENV{SLURM_JOB_NUM_NODES};
    refuses( '--ranks-per-node', 'run', $_, 4 ) for qw(--ppn -ppn --nodes);
    refuses( '--ranks-per-node', 'run', write_json( scratch(), { ppn => 4 } ) );
};

subtest 'measured groups' => sub {
    my @results = results(
        @QUICK, qw(--ranks 4 --root 1 --sizes 1000 --groups), '2,2:stride',
        '--collective', 'barrier,allreduce,bcast,alltoall,gather,pingpong,bandwidth', '--backend', 'host,host:auto'
    );
    all_ok( 'by block and by stride', @results );
    is_deeply( [ $results[2]{ranks}, @{ $results[2]{conditions} }{qw(groups grouping)} ], [ 2, 2, 'stride' ], 'a result is that of a group' );
    my @pairs = @{ launched( qw(--collective pingpong --groups), '2,2:stride' )->{results} }[ 2, 3 ];
    is_deeply( [ map { $_->{between_nodes} ? 1 : 0 } @pairs ], [ 0, 1 ], 'a block lies in a node, and a stride across them' );
};

subtest 'modelled groups' => sub {
    my @ring = qw(--machine torus-cluster --set network.topology=ring --collective bcast --sizes 1M --backend host:binomial);
    my ( $alone, $block, $stride, $uneven ) = ( results( @ring, qw(--ranks 2) ), results( @ring, qw(--ranks 4 --groups), '2,2:stride,3' ) );
    all_ok( 'checked', $block, $stride );
    is( $block->{model}{messages}, 2 * $alone->{model}{messages}, 'every group sends' );
    cmp_ok( abs( $block->{time_ns}{median} / $alone->{time_ns}{median} - 1 ), '<', 0.01, 'groups on links of their own do not meet' );
    cmp_ok( $stride->{time_ns}{median} / $alone->{time_ns}{median}, '>', 1.5, 'and those that share a link do' );
    like( $uneven->{reason}, qr/4 ranks do not make 3 equal groups/, 'groups are equal' );

    my @all = results( qw(--machine torus-cluster --shape 4x2x2 --ranks-per-node 1..2 --sizes 4000 --groups), '2,4:stride,16', '--collective', 'barrier,allreduce,allgather' );
    all_ok( 'hosts and torus', grep { $_->{backend} =~ /host|torus/ } @all );
    my @dealt = qw(--machine torus-cluster --shape 2x2 --ranks-per-node 4 --set network.placement=random --groups 2 --sizes 8);
    all_ok( 'on nodes that they share unevenly', results( @dealt, '--backend', 'host,torus' ) );
    refuses( '4:stride', qw(run --groups), $_ ) for qw(0 stride 2:odd);
};

subtest 'the acceptance run' => sub {
    my $srun = write_file( scratch('srun'), qq{#!/bin/sh\nshift 2\nexec @{[ mpiexec() ]} -n 2 "\$@"\n} );
    chmod 0755, $srun;
    my %job = ( PATH => scratch(q{.}) . ":$ENV{PATH}", COLLBENCH => program(), EXPERIMENT => source_path('configs/experiments/acceptance.json') );
    my $job = execute( { env => \%job }, 'bash', source_path('configs/slurm/acceptance.sbatch'), scratch('accepted'), qw(--iterations 1) );
    is( $job->{status}, $job->{out} =~ /^- Slow/m ? 4 : 0, 'its status tells whether there are suspects' ) or diag $job->{err};
    all_ok( 'in one command', @{ read_json( scratch('accepted/results.json') )->{results} } );
    like( read_file( scratch('accepted/index.html') ), qr/Suspects among the pairs/, 'with a report' );
};

done_testing();
