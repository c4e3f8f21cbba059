#!/usr/bin/perl
# What the profiler adds to a call. On one rank the call itself is short and steady.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Bench qw(timed alternate heading figure);
use Collbench;

my $calls = scratch('calls');
timed( split( q{ }, $ENV{MPICC} // 'mpicc' ), qw(-O2 -pthread), source_path('t/fixtures/profile/calls.c'), '-o', $calls );
my @launch  = ( mpiexec(), '-n', 1, $calls );
my @profile = ( program(), 'profile', '--force', '-o', scratch('profile.json'), '--' );

heading('The profiler');
for my $case (
    [ 'an allreduce of 8 B',                    'blocking' ],
    [ 'allreduces of 16 sizes in turn',         'mixed' ],
    [ 'MPI_Iallreduce and MPI_Wait, each',      'nonblocking' ],
    [ 'an allreduce under MPI_THREAD_MULTIPLE', 'threads' ],
  )
{
    my ( $title, $kind ) = @{$case};
    my ( $bare, $profiled ) =
      alternate( 5, sub { timed( @launch, 'cost', $kind )->{output} }, sub { timed( @profile, @launch, 'cost', $kind )->{output} } );
    figure( "added to $title", $profiled - $bare, 'ns', at_most => 33 );
}
my ( $few, $many ) = map { timed( @profile, @launch, 'sizes', $_ )->{output} } 10, 1000;
figure( 'more memory for 3 million calls than for 30,000', ( $many - $few ) / 1024, 'MiB', at_most => 1 );
