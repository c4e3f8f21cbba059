#!/usr/bin/perl
# How samples are taken and recorded. Nothing here depends on the machine being fast or quiet: a
# time is only ever held to a lower bound, or to one that is thousands of times too high.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use List::Util qw(min max);
use Measuring  qw(all_ok shared_library warns);
use Test::More;

my @BARRIER = qw(--ranks 2 --collective barrier);
my @SHORT   = qw(--ranks 2 --collective allreduce --sizes 64);
my @PINNED =
  ( qw(taskset --cpu-list), read_file('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\d+)/m );

subtest 'figures and samples' => sub {
    my @results = results( @SHORT, '--backend', 'host,host:ring', qw(--iterations 50 --sync),
        'clock,barrier,none' );
    all_ok( 'each way to start', @results );
    for my $result (@results) {
        my ( $time, $samples ) = @{$result}{qw(time_ns samples_ns)};
        my @ordered =
          ( $time->{min}, $time->{ci95}[0], $time->{median}, $time->{ci95}[1], $time->{max} );
        is_deeply(
            [ scalar @{$samples}, min( @{$samples} ), max( @{$samples} ) ],
            [ 50, @ordered[ 0, -1 ] ],
            'all samples are kept'
        );
        is_deeply( [ sort { $a <=> $b } @ordered ], \@ordered, 'the figures are in order' );
        cmp_ok(
            $time->{rank_mean}, '<=',
            $time->{mean} + 1,
            'the average rank is no slower than the last'
        );
    }
    my @groups = map { $_->{measurement}{group} } @results;
    is( $groups[0], $groups[1], 'rivals are interleaved' );
    isnt( $groups[0], $groups[2], 'other cases are not' );
};

subtest 'when sampling stops' => sub {
    my ($loose) =
      results( @BARRIER, qw(--backend null:delay=20us --precision 50% --max-time 60s --sync none) );
    is( $loose->{measurement}{stopped}, 'precision', 'at the precision' );
    cmp_ok( $loose->{time_ns}{min}, '>=', 20_000, 'the null backend spins' );
    is( $loose->{check}, 'off', 'and has nothing to check' );

    my ($slow) = results( @BARRIER, qw(--backend null:delay=5ms --max-time 1ms) );
    is( $slow->{measurement}{stopped}, 'max-time', 'at the time limit' );
    ok( warns( $slow, qr/--max-time/ ), 'with a warning' );
    is( scalar @{ $slow->{samples_ns} }, 6, 'but not before there are samples for an interval' );
    my ($few) = results( @BARRIER, qw(--iterations 5) );
    ok( !exists $few->{time_ns}{ci95}, 'which fewer do not give' );

    my ($long) = results(qw(--ranks 1 --collective barrier --backend null --iterations 25000));
    is_deeply(
        [ $long->{measurement}{iterations}, scalar @{ $long->{samples_ns} } ],
        [ 25_000,                           10_000 ],
        'stored samples are bounded'
    );
};

subtest 'ranks that share a core' => sub {
    my $path = scratch();
    execute( @PINNED, program(), 'run', @BARRIER, qw(--precision 1e-9% --max-time 20s -o), $path );
    my $result = read_json($path)->{results}[0];
    cmp_ok( $result->{measurement}{iterations}, '>=', 12, 'are sampled' );
    cmp_ok( $result->{measurement}{iterations} * $result->{time_ns}{mean},
        '<', 2e9, 'for only a part of --max-time' );
    ok( warns( $result, qr/part of --max-time/ ), 'and say so' );
};

subtest 'a late rank' => sub {
    for my $result ( results( @BARRIER, qw(--iterations 3 --skew 2ms@0 --sync), 'clock,barrier' ) )
    {
        cmp_ok( $result->{time_ns}{min}, '>=', 2e6, 'is part of the sample' );
        cmp_ok(
            $result->{time_ns}{rank_mean},
            '<=',
            $result->{time_ns}{mean} - 0.99e6,
            'but not of its own time'
        );
    }
    my ($result) =
      results( @BARRIER, qw(--backend null --iterations 5 --skew 100ms@0 --sync none) );
    is( $result->{measurement}{slowest_rank}, 0, 'and is found to be the slowest' );
};

subtest 'buffers and modes' => sub {
    my @options = ( @SHORT, qw(--iterations 3 --backend), 'host,host:ring,host:shm' );
    all_ok( 'buffers', results( @options, '--buffers', 'rewritten,cold' ) );
    my %status = map {
        ( "$_->{algorithm} $_->{conditions}{mode}" => $_->{status}
              . ( defined $_->{overlap} ? ' with overlap' : q{} ) )
    } results( @options, '--mode', 'nonblocking,persistent' );
    is_deeply(
        \%status,
        {
            (
                map { $_ => 'ok with overlap' } 'library nonblocking',
                'library persistent',
                'ring nonblocking'
            ),
            ( map { $_ => 'unsupported' } 'ring persistent', 'shm nonblocking', 'shm persistent' )
        },
        'a mode is measured, or refused'
    );
    all_ok(
        'the library in both modes',
        results(
            qw(--ranks 2 --sizes 64 --iterations 3 --root rotate --mode),
            'nonblocking,persistent',
            '--collective',
            'barrier,bcast,reduce,scan,alltoall,reduce-scatter'
        )
    );

    # MPICH 4.0 gets these wrong when they are persistent.
    all_ok(
        'and the rest in one',
        results(
            qw(--ranks 2 --sizes 64 --iterations 3 --mode nonblocking --collective),
            'allgather,gather,scatter'
        )
    );
    my ($offload) = results(
        qw(--ranks 1 --collective barrier --backend null:delay=50us --mode nonblocking --iterations 12)
    );
    cmp_ok( $offload->{overlap}, '>', 0.5, 'a perfect offload hides' );
};

subtest 'limits' => sub {
    my ( $small, $large ) =
      results( qw(--ranks 2 --collective bcast --iterations 1 --max-memory 1M --sizes), '1K,1M' );
    is( $small->{status}, 'ok', 'a case that fits is measured' );
    like(
        "$large->{status} $large->{reason}",
        qr/^skipped .* 6 MiB.*--max-memory/,
        'one that does not is skipped'
    );
    ( undef, $large ) =
      results( qw(--ranks 2 --collective alltoall --iterations 1 --sizes), '4,1024G' );
    is( $large->{status}, 'skipped', 'by default too' );
};

subtest 'a pingpong crosses between hosts, and names its pair' => sub {
    local $ENV{LD_PRELOAD} = shared_library( 't/fixtures/measure/hosts.c', '-ldl' );
    local $ENV{ASAN_OPTIONS} = 'verify_asan_link_order=0:detect_leaks=0';
    my @found = results( qw(--ranks 4 --collective pingpong --sizes 8 --iterations 6 --root 1),
        '--backend', 'host,host:direct,host:direct:peer=next', '--root', '0' );
    is_deeply(
        [ map { "$_->{status} @{ $_->{pair} } " . ( $_->{between_nodes} ? 'across' : 'within' ) } @found ],
        [ ('ok 1 2 across') x 3, ('ok 0 2 across') x 2, 'ok 0 1 within' ],
        'unless the next rank is asked for'
    );
    is_deeply( [ @{ $found[0] }{qw(nodes ranks_per_node)} ], [ 2, 2 ], 'the nodes are recorded' );
};

subtest 'two crowded hosts, whose clocks have an offset and a drift' => sub {
    my %env = ( LD_PRELOAD => shared_library( 't/fixtures/measure/hosts.c', '-ldl' ) );
    my $path = scratch();
    my $run  = execute(
        { env => \%env },           @PINNED,
        program(),                  qw(run --ranks 4 --sizes 1004 --root 3 --iterations 2 --sync),
        'clock,barrier',            '--collective',
        'barrier,reduce,alltoall',  '--backend',
        'host:auto:share=everyone,host:shm', '-o',
        $path
    );
    is( $run->{status}, 0, 'runs' ) or diag $run->{err};
    my $file = read_json($path);
    my ( $auto, $shm ) = @{ $file->{results} };
    all_ok( 'schedules', grep { $_->{label} ne 'host:shm' } @{ $file->{results} } );
    is( $auto->{options}{levels}, 2,             'run in two levels' );
    is( $shm->{status},           'unsupported', 'shm needs one host' );
    is_deeply(
        [ map { $_->{ranks} } @{ $file->{environment}{hosts} } ],
        [ 2, 2 ],
        'both hosts are recorded'
    );
    cmp_ok( $file->{environment}{clock}{error_ns}, '>', 0,    'their clocks are seen to differ' );
    cmp_ok( $auto->{time_ns}{max},                 '<', 1e11, 'the offset is not in the samples' );
    ok( warns( $auto, qr/oversubscribed/ ), 'the crowding is warned of' );
};

subtest 'warnings' => sub {
    my $cores = execute('nproc')->{out};
  SKIP: {
        skip 'one core', 2 if $cores < 2;
        my $path = scratch();
        execute( mpiexec(), qw(-n 2 --bind-to none), program(), 'run', @BARRIER, qw(--iterations 1 -o), $path );
        ok( warns( read_json($path)->{results}[0], qr/not bound/ ), 'of unbound ranks' );
        like(
            join( q{ }, map { $_->{cpus} } @{ read_json($path)->{environment}{binding} } ),
            qr/^(\d+) (?!\1$)\d+$/,
            'which take a CPU each'
        );
    }

    my $hog  = start( @PINNED, $^X, '-e', '1 while kill 0, $ARGV[0]', $$ );
    my $path = scratch();
    execute( @PINNED, mpiexec(), qw(-n 1 --bind-to none),
        program(), qw(run --collective barrier --backend null:delay=2ms --iterations 60 -o), $path );
    kill 'TERM', $hog->{pid};
    finish($hog);
    ok( warns( read_json($path)->{results}[0], qr/machine is busy: on \S+,/ ), 'of a busy machine' );
};

subtest 'forced algorithms' => sub {
    my @results = results(
        qw(--ranks 3 --sizes 64 --iterations 2 --collective), 'allreduce,allgather',
        '--backend',                                          'host,host:library:force=all'
    );
    my %forced = map { ( "$_->{collective} $_->{options}{force}" => $_ ) }
      grep { $_->{options}{force} } @results;
    all_ok( 'those that fit', grep { $_->{status} ne 'unsupported' } @results );
    ok( $forced{'allreduce recursive_doubling'}{forced}, 'record their variables' );
    is( $forced{'allgather ring'}{status}, 'ok', 'a ring fits 3 ranks' );
    is( $forced{'allgather recursive_doubling'}{status},
        'unsupported', 'doubling does not, and nothing stands in for it' );
    refuses( 'recursive_doubling', 'run', @SHORT,
        qw(--backend host:library:force=recursiv_doubling) );
};

subtest 'a rank map' => sub {
    my @options = (
        qw(--sizes 1004 --root 1 --iterations 1 --backend torus:trinaryx3 --collective),
        'bcast,reduce', '--rank-map'
    );
    my $map =
      write_file( scratch(), "\xef\xbb\xbf# x, y\r\n(1, 1)\r\n0 0\r\n\r\n1,0 # third\r\n0\t1" );
    my @results = results( @options, $map );
    all_ok( 'as people write it', @results );
    is( $results[0]{shape}, '2x2', 'gives the shape' );
    my %refusals = (
        "0 0\n1 1\n1 1\n0 1\n" => 'ranks 1 and 2 have the same',
        "0 0\n1 1\n"           => '2 ranks do not match the 4 points',
        "0 0\n1\n"             => 'line 2: 1 coordinates',
        "0 0\n0 x\n"           => 'line 2',
        q{}                    => 'no coordinates',
    );
    refuses( $refusals{$_}, 'run', @options, write_file( scratch(), $_ ) ) for sort keys %refusals;
};

subtest 'the environment' => sub {
    my %env = (
        UCX_WARN_UNUSED_ENV_VARS => 'n',
        FI_OPX_AUTH_KEY          => 'private-1',
        MY_LOGIN                 => 'private-2'
    );
    my $path = scratch();
    succeeds( { env => \%env }, 'run', @BARRIER, qw(--iterations 1 -o), $path );
    my $environment = read_json($path)->{environment};
    is( $environment->{variables}{UCX_WARN_UNUSED_ENV_VARS}, 'n', 'a tuning variable is recorded' );
    unlike( read_file($path), qr/private-/, 'others are not' );
    like( $environment->{mpi}, qr/MPI/, 'the library is named' );
    is_deeply(
        [ $environment->{hosts}[0]{ranks}, scalar @{ $environment->{binding} } ],
        [ 2,                               2 ],
        'each rank has its host and binding'
    );
};

done_testing();
