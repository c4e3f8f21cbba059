#!/usr/bin/env perl

# Runs that are stopped, killed and resumed, and outputs that cannot be written.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use Measuring qw(shared_library);
use Test::More;
use Time::HiRes qw(sleep);

my $gate    = scratch('g');
my $plugin  = shared_library('t/fixtures/run/trouble.c');
my @options = (
    qw(run --collective bcast --sizes 1..16 --iterations 3 --ranks 2 --backend),
    "$plugin:at=4:stall=$gate"
);
my @launcher = ( mpiexec(), '-n', 2 );

sub await {
    my ($condition) = @_;
    for ( 1 .. 12_000 ) {
        return if $condition->();
        sleep 0.01;
    }
    return BAIL_OUT('a run never got as far as expected');
}

# Starts a run, and returns when its first two cases are in the journal and its third is stalled.
sub stalled {
    my ( $path, @before ) = @_;
    unlink "$gate.reached";
    write_file( $gate, q{} );
    my $job = start( @before, program(), @options, '-o', $path );
    await( sub { -e "$gate.reached" && read_file("$path.journal") =~ tr/\n// == 3 } );
    return $job;
}

sub resumes {
    my ( $path, @command ) = @_;
    my @kept = -e $path ? @{ read_json($path)->{results} } : ();
    unlink $gate;
    succeeds( @command, '--resume', '-o', $path );
    my $file = read_json($path);
    is( join( q{ }, map { $_->{bytes} } @{ $file->{results} } ), '1 2 4 8 16', 'each case once' );
    ok( $file->{complete} && !-e "$path.journal" && !-e "$path.lock", 'complete, and tidy' );
    is_deeply( $file->{results}[0]{samples_ns}, $kept[0]{samples_ns}, 'not measured again' )
      if @kept;
    return;
}

# The stalled call never returns, so these also show that a stop does not wait for it.
# Open MPI's mpiexec follows SIGTERM with SIGKILL too soon for that.
my $hydra = execute( $launcher[0], '--version' )->{out} =~ /HYDRA/;
my @stops = ( ['TERM'], ['INT'], ['USR1'], [ $hydra ? 'TERM' : 'USR1', @launcher ] );
for my $stop (@stops) {
    my ( $signal, @before ) = @{$stop};
    my $path = scratch();
    $stop = { signal => $signal, path => $path, job => stalled( $path, @before ) };
    kill $signal, $stop->{job}{pid};
}
for my $stop (@stops) {
    like(
        finish( $stop->{job} )->{err},
        qr/stopped by SIG$stop->{signal} after 2 of 5/,
        $stop->{signal}
    );
    my $file = read_json( $stop->{path} );
    ok( !$file->{complete} && @{ $file->{results} } == 2, 'leaves an incomplete file' );
}
resumes( $stops[0]{path},  @options );
resumes( $stops[-1]{path}, qw(run --allow-plugin), $plugin );

subtest 'nohup' => sub {
    my $path = scratch();
    my $job  = stalled( $path, 'nohup' );
    kill 'HUP', $job->{pid};
    unlink $gate;
    is( finish($job)->{status}, 0, 'keeps SIGHUP from stopping a run' );
};

subtest 'SIGKILL' => sub {
    my $path = scratch();
    my $job  = stalled($path);
    like( collbench( @options, '--force', '-o', $path )->{err},
        qr/another run is writing/, 'locked' );
    kill 'KILL', -$job->{pid};
    finish($job);
    write_file( "$path.journal", read_file("$path.journal") . '{"case":2,"collec' );
    my $litter = write_file( "$path.journal.$job->{pid}.tmp", q{} );
    like( succeeds( 'report', "$path.journal" )->{out}, qr/2 B/, 'the journal can be read' );
    refuses( '--resume',                      @options, '-o',                     $path );
    refuses( '"seed" was "0" and is now "1"', @options, qw(--seed 1 --resume -o), $path );
    like(
        succeeds( @options, qw(--dry-run --resume -o), $path )->{out},
        qr/^3 cases, after 2/m,
        'a dry run sees what is left'
    );
    resumes( $path, @options );

    ok( !-e $litter, 'a temporary file of the killed run is gone' );

    my $before = read_file($path);
    succeeds( @options, qw(--launcher false --resume -o), $path );
    refuses( '--force', @options, '-o', $path );
    is( read_file($path), $before, 'a complete file is left alone' );
};

subtest 'the time limit' => sub {
    my $path = scratch();
    my @long = qw(run --machine torus-cluster --ranks 4096 --collective allreduce --sizes 64M);
    my $run  = collbench(
        @long,
        qw(--backend host:ring --detail packet --max-events 1e15),
        qw(--check off --time-limit 50ms -o), $path
    );
    is( $run->{status}, 1, 'is not success' );
    like( $run->{err}, qr/stopped by --time-limit/, 'and interrupts a long case' );
    ok( !read_json($path)->{complete}, 'leaving a valid file' );
};

subtest 'outputs' => sub {
    my @model = qw(run --machine loggp --ranks 4);
    for my $option (qw(-o --report)) {
        my $run = collbench( qw(run --launcher false), $option, scratch('no/such') );
        like( $run->{err}, qr/no.such: No such file/, "$option is tried before measuring" );
    }

    # A limit on file size stands in for a full disk.
    my $path = write_file( scratch(), 'earlier' );
    my $run  = execute( 'sh', '-c', 'ulimit -f 16 && exec "$@"',
        'sh', program(), @model, '--force', '-o', $path );
    is( $run->{status}, 1, 'a full disk is an error' );
    like( $run->{err}, qr/cannot write \Q$path\E/, 'that names the file' );
    is( read_file($path), 'earlier', 'and leaves the earlier one whole' );
    succeeds( @model, '--resume', '-o', $path );
    is_deeply(
        read_json($path)->{results},
        [ results( @model[ 1 .. $#model ] ) ],
        'and its journal'
    );

    my @report = ( @model, qw(--collective barrier --report), scratch('page') );
    succeeds( @report, '-o', scratch('page/results.json') );
    like( read_file( scratch('page/index.html') ), qr/barrier/, '--report writes a page' );
    refuses( '--force', @report );
};

subtest 'a modelled case that is refused memory' => sub {
    my @limited = ( 'sh', '-c', 'ulimit -v 300000 && exec "$@"', 'sh', program() );
    plan skip_all => 'a sanitizer needs more address space' if execute( @limited, '--version' )->{status};
    my $path = scratch();
    my $run  = execute(
        @limited,
        qw(run --machine fat-tree-cluster --set network.topology=flat --set network.nodes=4194304),
        qw(--collective barrier --backend host:dissemination --jobs 1 --max-memory 64G --ranks),
        '4194304,4', '-o', $path
    );
    is( $run->{status}, 1, 'fails the run' ) or diag $run->{err};
    my ( $refused, $next ) = @{ read_json($path)->{results} };
    is_deeply( [ @{$refused}{qw(status reason)} ], [ 'failed', 'out of memory' ], 'with its reason' );
    is( $next->{status}, 'ok', 'and the case after it still runs' );
};

subtest 'a run so large that it packs its results' => sub {
    my $path  = scratch();
    my %cases = ( machine => 'loggp', collective => 'bcast', ranks => '2,3,4', backend => 'host:binomial', sizes => [ 1 .. 6700 ] );
    my $first = succeeds( 'run', write_json( scratch(), \%cases ), '-o', $path );
    my $text  = read_file($path);
    is( scalar( () = $text =~ /"status": "ok"/g ), 20_100, 'writes them all' );
    ok( $text !~ /"case"/, 'without the numbers that only a journal needs' );
    ok( succeeds( 'run', '--resume', '-o', $path )->{out} eq $first->{out}, 'and --resume prints the same tables' );
};

done_testing;
