#!/usr/bin/env perl

# Starting ranks, being started as one, and ranks that fail.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use JSON::PP;
use Measuring qw(shared_library);
use Test::More;

my $mpiexec = mpiexec();
my @brief   = qw(--iterations 3 --sizes 8);

sub launched {
    my ( $ranks, @arguments ) = @_;
    return execute( $mpiexec, '-n', $ranks, program(), @arguments );
}

sub one_message {
    my ( $run, $status, $pattern, $title ) = @_;
    my @messages = grep { !/warning/ } $run->{err} =~ /^collbench: (.*)/mg;
    return ok( $run->{status} == $status && @messages == 1 && $messages[0] =~ $pattern, $title )
      || diag "status $run->{status}: $run->{err}";
}

my $file = decode_json( succeeds( 'run', @brief, qw(-o -) )->{out} );
is_deeply(
    [ map { "$_->{collective} $_->{algorithm} $_->{source} $_->{status}" } @{ $file->{results} } ],
    [ map { "$_ library measured ok" } qw(barrier allreduce bcast) ],
    'it starts ranks itself'
);
is_deeply( $file->{settings}{ranks}, [ $file->{results}[0]{ranks} ], 'and records how many' );

my $path = scratch();
my $run  = launched( 3, qw(run --collective bcast --backend host:binomial --backend torus),
    @brief, qw(--ranks 3 --ranks 1..2 -o), $path );
is( $run->{status}, 0, 'under a launcher' ) or diag $run->{err};
is_deeply(
    [ map { "$_->{ranks} $_->{status}" } @{ read_json($path)->{results} } ],
    [ map { ("$_ ok") x 2 } 3, 1, 2 ],
    'several rank counts share it'
);
is( read_json($path)->{results}[1]{shape}, '3x1x1', 'a torus takes the most even shape' );

my @sweep = qw(run --machine torus-cluster --ranks 8..16 --sizes 8..64 -o -);
my ( $shared, $alone ) = map { decode_json( $_->{out} ) } launched( 3, @sweep ), succeeds(@sweep);
is_deeply( $shared->{results}, $alone->{results}, 'ranks that share a sweep change nothing' );

# A launcher that counts its uses. The long job makes the workers ask for more of it.
my $counter =
  write_file( scratch('count it'), qq{#!/bin/sh\necho "\$2" >>"\$0.log"\nexec $mpiexec "\$@"\n} );
chmod 0755, $counter;
my @results = results(
    qw(--collective barrier --ranks 1..2 --launches 2 --iterations 3),
    '--launcher',
    "'$counter'",
    write_json(
        scratch(),
        {
            machine => [
                'local',
                write_json(
                    scratch() . '.json',
                    {
                        format  => 'collbench-machine/1',
                        name    => 'wordy',
                        summary => 'x' x 200_000,
                        %{ read_json( source_path('configs/machines/loggp.json') ) }
                          {qw(host nic network)}
                    }
                )
            ]
        }
    )
);
is( read_file("$counter.log"),          "1\n2\n1\n2\n", 'one launch for each rank count, twice' );
is( $results[1]{measurement}{launches}, 2,              'merged into one result' );

my $map = write_file( scratch(), "0 1\n0 0\n" );
succeeds( qw(run --collective bcast --backend torus --rank-map), $map, @brief, '-o', "$map.json" );
unlink $map;
is( ( results("$map.json") )[0]{shape}, '1x2', 'a rank map gives the shape, and can be repeated' );

one_message( launched( 3, qw(run --sizs 8) ), 2, qr/--sizes/, 'bad usage on every rank' );
one_message( launched( 3, 'rnu' ),            2, qr/'run'/,   'an unknown command' );
one_message( launched( 1, qw(run : -n 1), program(), qw(run --sizs 8) ),
    2, qr/--sizes/, 'bad usage on one rank' );
one_message( launched( 2, qw(run --ranks 4) ),    2, qr/launcher started 2/, 'too few ranks' );
one_message( launched( 2, qw(run --launches 2) ), 2, qr/--launcher/,         'launches' );
one_message( launched( 2, qw(run -o), scratch('no/such') ), 1, qr/cannot write/, 'no output' );
one_message(
    collbench( { env => { SLURM_STEP_NUM_TASKS => 2, SLURM_PROCID => 0 } }, 'run' ),
    2,
    qr/another MPI library/,
    'a foreign launcher'
);
one_message(
    collbench( qw(run --ranks 2 --launcher), 'env --' ),
    2,
    qr/launcher started 1/,
    'a launcher that starts too few'
);
one_message( collbench(qw(run --launcher false)), 1, qr/did not start/, 'one that fails' );
one_message(
    collbench( qw(run --launcher), scratch() ),
    1,
    qr/cannot start/,
    'one that is missing'
);

subtest 'launchers that announce no size' => sub {
    for my $variable (qw(PMIX_RANK PALS_RANKID)) {
        for my $rank ( 0, 1 ) {
            my $lone = collbench( { env => { $variable => $rank } }, 'run', @brief );
            ok( $lone->{status} && $lone->{out} eq q{}, "a process with $variable=$rank is no run by itself" );
        }
    }

    my $unreached = collbench( { env => { PMIX_RANK => 0, PMIX_SERVER_URI4 => 'none' } }, 'run', @brief );
    ok( $unreached->{status} && $unreached->{out} eq q{}, 'nor is one that cannot reach its PMIx server' );

    my $prterun = $mpiexec =~ s/mpiexec[^\/]*\z/prterun/r;
    my @launcher =
        execute( $mpiexec, '--version' )->{out} =~ /HYDRA/ ? ( $mpiexec, '-pmi-port' )
      : $prterun ne $mpiexec && -x $prterun ? ( $prterun, qw(--map-by :oversubscribe) )
      :                                       $mpiexec;
    for my $ranks ( 1, 3 ) {
        my $out = execute( @launcher, '-n', $ranks, program(), qw(run --collective bcast), @brief );
        is( join( q{ }, $out->{out} =~ /^bcast.* (\d+) rank/mg ), $ranks, "@launcher -n $ranks" )
          or diag $out->{err};
    }
};

# The variables of task `rank` of a shell that `srun --mpi=pmi2` started, whose socket is spent.
sub task {
    my ( $rank, $size, %more ) = @_;
    my %env = ( PMI_FD => 99, SLURM_TASK_PID => $$, %more );
    $env{$_} = $rank for qw(PMI_RANK SLURM_PROCID);
    $env{$_} = $size for qw(PMI_SIZE SLURM_STEP_NUM_TASKS SLURM_NTASKS);
    return { env => \%env };
}

subtest 'shells under srun' => sub {
    my @measure = ( qw(--collective bcast --ranks 2), @brief );
    my @model   = qw(--machine loggp --ranks 4 --collective barrier);
    for my $shell ( task( 0, 1 ), task( 0, 1, PALS_RANKID => 0 ), task( 0, 3, SLURM_PTY_PORT => 1 ) )
    {
        is( ( results( $shell, @measure ) )[0]{status}, 'ok', 'a shell starts its own ranks' );
    }
    is( ( results( $_, @model ) )[0]{status}, 'ok', 'task 0 models' ) for task( 0, 1 ), task( 0, 3 );
    my $other = succeeds( task( 2, 3 ), 'run', @model );
    like( $other->{out} . $other->{err}, qr/\A.*task 2 leaves this to task 0.*\n\z/, 'alone' );
    refuses( 'used up', task( 0, 3 ), 'run', @measure );
    refuses( '--sizes', task( 0, 3 ), qw(run --sizs 8) );
};

subtest 'the tasks of an allocation are the default' => sub {
    for ( [ '1(x3)', 3 ], [ '4(x2),3,2(x10)', 31 ], [ '4(x3)', 5, SLURM_NTASKS => 5 ] ) {
        my ( $list, $ranks, @more ) = @{$_};
        my $dry = succeeds( { env => { SLURM_TASKS_PER_NODE => $list, @more } }, qw(run --dry-run) );
        like( $dry->{out}, qr/barrier on $ranks ranks/, "$list @more" );
    }
    my %job = ( COLLBENCH => program(), SLURM_JOB_NUM_NODES => 3, SLURM_TASKS_PER_NODE => '64(x3)' );
    my $job = execute( { env => \%job },
        'bash', source_path('configs/slurm/launches.sbatch'), scratch(), '--dry-run' );
    like( $job->{out}, qr/barrier on 3 ranks/, 'launches.sbatch has a rank on each node' );
};

for my $closed (qw(2>&- <&-)) {
    is( execute( 'sh', '-c', qq{exec "\$@" $closed}, 'sh', program(), 'run', @brief )->{status},
        0, "a run with $closed" );
}

my $trouble = shared_library('t/fixtures/run/trouble.c');
my @bcast   = qw(run --collective bcast --sizes 1..4 --iterations 3 --ranks 2);
$path = scratch();
one_message(
    collbench( @bcast, '--backend', "$trouble:at=2:crash=1", '-o', $path ),
    1,
    qr/a rank died during bcast of 2 B on 2 ranks/,
    'a crash names its case'
);
is( @{ read_json($path)->{results} }, 1, 'and loses nothing' );

# With one case, a slow machine can only make it hang sooner.
my @hang = (
    qw(run --collective bcast --sizes 2 --ranks 2 --hang-timeout 1s --backend),
    "$trouble:at=2:stall=" . write_file( scratch('s'), q{} )
);
my @jobs = map { start( @{$_}, program(), @hang, '-o', scratch( 'hung' . @{$_} ) ) } [],
  [ $mpiexec, '-n', 2 ];
for my $name (qw(hung0 hung3)) {
    $run = finish( shift @jobs );
    ok( $run->{status}, 'a hang is a failure' );
    like(
        $run->{err},
        qr/^collbench: bcast of 2 B on 2 ranks with \S+ hangs/m,
        'that names its case'
    );
    is( read_json( scratch($name) )->{results}[0]{status}, 'failed', 'and is recorded' );
}

done_testing;
