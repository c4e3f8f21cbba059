#!/usr/bin/perl
# allgatherv, alltoallv and halo: what the MPI library is given, and that its answers are checked.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use Measuring qw(all_ok shared_library);
use Test::More;

my @QUICK  = qw(--iterations 1 --sync none);
my @UNEVEN = ( @QUICK, '--collective', 'allgatherv,alltoallv' );
my %SPY    = ( LD_PRELOAD => shared_library('t/fixtures/measure/irregular.c') );

sub given_to_mpi {
    my @options = @_;
    my $run = succeeds( { env => \%SPY }, 'run', @QUICK, @options, '-o', scratch() );
    return [ map { s/^\d+ //r } sort $run->{err} =~ /^rank (\d+ .*)$/mg ];
}

subtest 'uneven blocks' => sub {
    my @results = results( @UNEVEN, qw(--ranks 3 --imbalance), '1,1.7,3', '--sizes', '0,1,70001', '--mode', 'blocking,nonblocking' );
    all_ok( 'are right', @results );
    is_deeply( [ map { $_->{conditions}{imbalance} } @results[ 0, 6, 12 ] ], [ 1, 1.7, 3 ], 'and say how uneven' );
    my @case = qw(--ranks 3 --imbalance 1.5 --sizes 101 --collective);
    is_deeply( given_to_mpi( @case, 'allgatherv' ), [ 'gives 152', 'gives 76', 'gives 75' ], 'allgatherv keeps the total' );
    is_deeply( given_to_mpi( @case, 'alltoallv' ), [ ('sends 152 76 75') x 3 ], 'and so does alltoallv' );
    is_deeply(
        [ map { $_->{reason} // $_->{status} } results( @UNEVEN, qw(--ranks 3 --in-place --sizes 1001 --imbalance), '1,2,4' ) ],
        [ 'ok', 'ok', 'no block of 3 can be more than 3 times their mean', 'ok', 'MPI has no uneven alltoallv in place', 'no block of 3 can be more than 3 times their mean' ],
        'in place, and what cannot be'
    );
    refuses( 'must be at least 1', 'run', @UNEVEN, qw(--imbalance 0.5) );
    refuses( 'applies only to allgatherv', qw(run --imbalance 2) );
};

subtest 'a halo' => sub {
    my @halo = ( @QUICK, qw(--collective halo) );
    all_ok( 'is right', results( @halo, '--shape', '2,1x3,3x2', '--sizes', '0,5,70001' ) );
    is_deeply( given_to_mpi(qw(--collective halo --ranks 4 --sizes 8)), [ ('grid 2 2') x 4 ], 'lies on the most even grid' );
    all_ok( 'in groups', results( @QUICK, qw(--ranks 4 --groups 2 --imbalance 1.5 --sizes 99 --collective), 'halo,alltoallv' ) );
    my $swapped = collbench( { env => { %SPY, SWAP => 1 } }, 'run', @halo, qw(--ranks 2 --sizes 8 -o), scratch() );
    like( $swapped->{err}, qr/wrong data on rank 0/, 'tells the two sides apart, though one rank is on both' );
};

done_testing();
