#!/usr/bin/perl
# Every algorithm that can be measured gives the right bytes over real MPI. `all` expands from the
# tables, so a new algorithm is tested with no change here.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use Measuring qw(all_ok);
use Test::More;

my @QUICK = qw(--iterations 1 --sync none);
my $EVERY =
  'barrier,allreduce,bcast,reduce,pingpong,scan,allgather,alltoall,reduce-scatter,gather,scatter,'
  . 'bandwidth,bidirectional-bandwidth,multi-bandwidth';
my %seen;

# An algorithm may refuse a case, but each must do some, and none may fail.
sub matrix {
    my ( $title, @options ) = @_;
    my @results = results( @options, @QUICK );
    $seen{"$_->{backend}:$_->{algorithm} $_->{collective}"} += $_->{status} eq 'ok'
      for grep { $_->{algorithm} ne 'auto' } @results;
    return all_ok( $title, grep { $_->{status} ne 'unsupported' } @results );
}

my @ALL = ( '--collective', $EVERY, '--backend', 'host:all,torus:all' );
matrix( '1 and 2 ranks',     @ALL, '--ranks', '1,2', '--sizes', '0,4,60,1004,300004' );
matrix( '3 ranks',           @ALL, qw(--ranks 3 --root 2 --sizes),            '0,4,70004' );
matrix( '5 ranks, in place', @ALL, qw(--ranks 5 --root 3 --in-place --sizes), '4,1004' );
matrix( '8 ranks',           @ALL, qw(--shape 2x2x2 --root 5 --sizes 70004) );
matrix( 'ranks that share a node', '--collective', $EVERY, qw(--ranks 3 --root 1 --sizes 1004),
    '--backend', 'host:all:share=leader,host:all:share=everyone' );
is( join( q{, }, grep { !$seen{$_} } sort keys %seen ), q{}, 'every algorithm ran' );

my $SOME     = 'host:library,host:shm,host:auto,torus:trinaryx3';
my @REDUCING = ( '--collective', 'allreduce,reduce' );
all_ok(
    'every type and arithmetic op',
    results(
        @REDUCING,                       @QUICK,
        '--backend',                     $SOME,
        qw(--ranks 2 --sizes 1000),      '--datatype',
        'int8,int32,int64,float,double', '--op',
        'sum,prod,min,max'
    )
);
my @halves = results( @REDUCING, @QUICK, '--backend', $SOME, qw(--ranks 2 --sizes 1002 --datatype),
    'float16,bfloat16', '--op', 'sum,prod,min,max' );
my @lacking = grep { ( $_->{reason} // q{} ) =~ /MPI library (cannot reduce|has no \w+ of) b?float16/ } @halves;
is_deeply( [ grep { $_->{label} ne 'host:library' || $_->{status} ne 'unsupported' } @lacking ],
    [], 'only the library may lack a 16-bit type' );
my %lacks = map { $_ => 1 } @lacking;
all_ok( '16-bit floating types', grep { !$lacks{$_} } @halves );
all_ok(
    'bitwise ops',
    results(
        @REDUCING, @QUICK, '--backend', $SOME, qw(--ranks 2 --sizes 999 --datatype int8 --op),
        'band,bor,bxor'
    )
);

all_ok(
    'pipelines longer than what is posted at once',
    results(
        '--collective', 'allreduce,bcast,reduce',
        @QUICK,         qw(--ranks 3 --sizes 5004),
        '--backend',    'torus:trinaryx3:segment=64,torus:trinaryx6:segment=40'
    )
);
my @STORES = ( @QUICK, '--backend', 'host:shm:stores=cached,host:shm:stores=streaming' );
all_ok(
    'both kinds of stores, round the ring of slots',
    results( @STORES, qw(--sizes 1200004 --in-place --ranks), '2,3', '--collective', 'allreduce,bcast,reduce,allgather,reduce-scatter,alltoall' ),
    results( @STORES, qw(--sizes 600004 --ranks 3 --collective), 'allgather,alltoall' )
);
all_ok( 'an output that is written past the caches', results( @STORES, qw(--sizes 17M --ranks 2 --collective), 'bcast,allgather' ) );

for my $place ( [], ['--in-place'] ) {
    my @options = ( qw(--ranks 3 --root rotate --iterations 4 --sizes 1004), @{$place} );
    all_ok(
        "a rotating root @{$place}",
        results( @options, '--collective', 'bcast,reduce', '--backend', $SOME ),
        results( @options, '--collective', 'gather,scatter,pingpong,bandwidth,bidirectional-bandwidth' )
    );
}

done_testing();
