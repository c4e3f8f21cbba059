#!/usr/bin/perl
# collbench profile: exact counts in C and Fortran, waiting, and what becomes of the program.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use File::Basename qw(dirname);
use List::Util     qw(all sum);
use Test::More;

my $mpicc   = $ENV{MPICC} // 'mpicc';
my $mpiexec = mpiexec();
my @rpath   = grep { /rpath/ } split q{ }, $ENV{LDFLAGS} // q{};
my $library = dirname( program() ) . '/libcollbench-profile.so';
local $ENV{PRTE_MCA_rmaps_default_mapping_policy} = ':oversubscribe';

# The path of what was built, or nothing.
sub build {
    my ( $compiler, $source, @flags ) = @_;
    my $path = scratch();
    my $run  = execute( split( q{ }, $compiler ), source_path("t/fixtures/profile/$source"), '-o', $path, @flags, @rpath );
    note $run->{err} if $run->{status};
    return $run->{status} == 0 ? $path : ();
}

sub profile {
    my ( $ranks, @command ) = @_;
    my $path = scratch();
    my $run  = succeeds( ref $command[0] ? shift @command : (), 'profile', '-o', $path, '--', $mpiexec, '-n', $ranks, @command );
    return { %{$run}, %{ read_json($path) }, path => $path };
}

sub counts {
    my ($profile) = @_;
    my %calls;
    for my $result ( @{ $profile->{results} } ) {
        my @mode = grep { $_ ne 'blocking' } $result->{conditions}{mode};
        $calls{ join q{ }, @mode, map { $result->{$_} // () } qw(collective ranks bytes datatype op) } += $result->{calls};
    }
    return \%calls;
}

my $calls = build( $mpicc, 'calls.c', '-pthread' );
my $known = profile( 3, $calls, 'known', scratch('secret') );
is_deeply(
    counts($known),
    {
        'allreduce 3 32 double sum'           => 5,
        'allreduce 3 16 int32 max'            => 5,
        'bcast 3 48'                          => 5,
        'reduce 3 48 derived user'            => 1,
        'allgather 3 12'                      => 1,
        'gather 3 20'                         => 1,
        'allgatherv 3 12'                     => 1,
        'gatherv 3 12'                        => 1,
        'alltoallv 3 12'                      => 1,
        'barrier 1 0'                         => 2,
        'barrier 2 0'                         => 2,
        'nonblocking allreduce 3 8 float min' => 3,
        'nonblocking barrier 3 0'             => 3,
        'persistent bcast 3 7'                => 4,
    },
    'each call of a C program counts once'
) or diag explain counts($known);
ok( ( all { $_->{source} eq 'profiled' && $_->{nodes} == 1 && $_->{ranks_per_node} == $_->{ranks} } @{ $known->{results} } ),
    'with its source and nodes' );
ok( ( all { @{ $_->{samples_ns} } == $_->{calls} } @{ $known->{results} } ), 'all ranks sampled the same calls' );
unlike( read_file( $known->{path} ), qr/secret/, 'the arguments are not recorded' );
is( $known->{out}, q{}, 'standard output is left to the program' );
like( succeeds( 'report', $known->{path} )->{out}, qr/on 3 ranks took .*own time.*Waiting/s, 'the report opens with the program' );
succeeds( 'report',  $known->{path}, '-o', scratch('page.html') );
succeeds( 'plot',    $known->{path}, '-o', scratch('figure.svg') );
succeeds( 'compare', $known->{path}, $known->{path} );

for my $binding (qw(HEADER MODULE F08)) {
  SKIP: {
        my @lenient = $binding eq 'HEADER' ? '-fallow-argument-mismatch' : ();
        local @ENV{qw(MPICH_FC OMPI_FC)} = ('gfortran') x 2;
        my $program = build( $mpicc =~ s{mpicc(?!.*/)}{mpifort}r, 'calls.F90', "-D$binding", @lenient )
          or skip "no Fortran compiler with the binding $binding", 3;
        my $profile = profile( 4, $program );
        is( $profile->{out}, "64\n", 'the result is unchanged' );
        is_deeply(
            counts($profile),
            {
                'allreduce 4 16 double sum' => 3,
                'bcast 2 48'                => 6,
                'allgather 2 32'            => 2,
                'barrier 4 0'               => 1,
                'nonblocking barrier 2 0'   => 2
            },
            "Fortran's calls, by $binding"
        );
    }
}

is_deeply( counts( profile( 1, $calls, 'threads' ) ), { 'allreduce 1 4 int32 sum' => 80_000 }, 'threads lose no call' );

my ( $few, $many ) = map { profile( 1, $calls, 'sizes', $_ ) } 2, 200;
my @binned = grep { $_->{profile}{binned} } @{ $many->{results} };
is( @{ $many->{results} } - @binned,                    1024,    'so many sizes are exact' );
is( sum( map { $_->{calls} } @{ $many->{results} } ), 600_000, 'and the rest are counted' );
ok( ( all { $_->{calls} / 200 <= 0.032 * $_->{bytes} } @binned ), 'in narrow bins' );
cmp_ok( $many->{out} - $few->{out}, '<', 2048, 'a hundred times the calls take no more memory' );

# Under MPICH, each rank is then a node with a clock of its own.
for my $apart ( 0, 1 ) {
    my $late = profile( 2, { env => { MPIR_CVAR_NOLOCAL => $apart } }, $calls, 'late' );
    my $spent = $late->{results}[0]{profile};
    cmp_ok( $late->{program}{wall_ns}, '>', 0.8e9,                'the wall time holds the naps' );
    cmp_ok( $spent->{waiting_ns},      '>', 0.3e9,                'for which the other rank waits' );
    cmp_ok( $spent->{own_ns},          '<', $spent->{waiting_ns}, 'at no fault of the collective' );
}

my $inside = scratch();
is( execute( $mpiexec, '-n', 2, program(), 'profile', '-o', $inside, '--', $calls, 'late' )->{status}, 0, 'under a launcher' );
is_deeply( counts( read_json($inside) ), { 'allreduce 2 8 double sum' => 4 }, 'the ranks make one profile' );

my $by_hand = write_file( scratch('hand.json'), 'earlier' );
execute( { env => { LD_PRELOAD => $library, COLLBENCH_PROFILE => $by_hand } }, $mpiexec, '-n', 1, $calls, 'sizes', 1 );
is( read_file($by_hand), 'earlier', 'preloaded by hand, it replaces no file' );
succeeds( 'report', "$by_hand.2", qw(--show program) );
my $linked = build( $mpicc, 'calls.c', '-pthread', $library );
execute( { dir => scratch(q{.}) }, $mpiexec, '-n', 1, $linked, 'threads' );
is( read_json( scratch('collbench-profile.json') )->{results}[0]{calls}, 80_000, 'it can be linked' );

my $module = build( $mpicc, 'calls.c', qw(-pthread -shared -fPIC) );
is( profile( 1, build( 'cc', 'foreign.c', qw(-DOPENER -ldl) ), $module, 'threads' )->{results}[0]{calls},
    80_000, 'MPI may come with a module, as in Python' );

my $twice = collbench( 'profile', '-o', scratch('twice'), '--', 'sh', '-c', '"$@" none; "$@" late; echo said; exit 7',
    'sh', $mpiexec, '-n', 1, $calls );
is( "$twice->{status} $twice->{out}", "7 said\n", 'output and exit status pass through' );
like( $twice->{err}, qr/a shorter MPI program ran too/, 'of two programs' );
is( read_json( scratch('twice') )->{results}[0]{calls}, 4, 'the longer is kept' );

my $odd = build( 'cc', 'foreign.c', qw(-DLIBRARY -shared -fPIC) );
for my $case (
    [ 2,   qr/uses another MPI [(]Odd MPI 1.0[)].*make MPICC=/, build( 'cc', 'foreign.c', $odd ) ],
    [ 1,   qr/no MPI program/,                                  'true' ],
    [ 143, qr/no MPI program/,                                  'sh', '-c', 'kill $PPID; exec sleep 20' ],
    [ 127, qr/cannot run no-such-program/,                      'no-such-program' ],
  )
{
    my ( $status, $message, @command ) = @{$case};
    my $run = collbench( 'profile', '-o', scratch('none'), '--', @command );
    ok( $run->{status} == $status && $run->{err} =~ $message && !-e scratch('none'), "status $status, and why" ) or diag explain $run;
}
refuses( '--force', 'profile', '-o', $by_hand, '--', 'true' );
refuses( 'must name a file', qw(profile -o - -- true) );

done_testing;
