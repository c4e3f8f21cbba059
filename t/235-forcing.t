#!/usr/bin/perl
# Forcing the MPI library's algorithms: a result that is `ok` ran the one that it names.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use Measuring qw(shared_library all_ok);
use Test::More;

my @SHORT = qw(--iterations 2 --ranks 2 --sizes 64);

sub forced {
    my ( $env, $collective, $name, @options ) = @_;
    my $path = scratch();
    collbench( { env => $env }, qw(run --iterations 2 --collective), $collective, '-o', $path,
        '--backend', "host:library:force=$name", @options ? @options : qw(--ranks 2 --sizes 64) );
    return read_json($path);
}

sub outcome { my @case = @_; return forced(@case)->{results}[0] }

my $plain    = forced( {}, 'allreduce', 'recursive_doubling' );
my $doubling = $plain->{results}[0];
my ($open_mpi) = $plain->{environment}{mpi} =~ /Open MPI v(\d+)/;
is( $doubling->{status},            'ok',    'forcing works with no setting' );
is( $doubling->{default_chosen_by}, 'rules', 'and unforced calls would obey a tuning file' );

my @sweep = results( @SHORT, '--collective', 'allreduce,bcast', '--backend', 'host:library:force=all' );
all_ok( 'a sweep survives all that the library lists', grep { $_->{status} ne 'unsupported' } @sweep );
is_deeply( [ grep { $_->{status} eq 'ok' && $_->{options}{force} =~ /\A(?:ccl|smp|segmented_ring)\z/ } @sweep ],
    [], 'those that always hand over are not measured' );
like( outcome( {}, 'allreduce', 'recursive_doubling', @{$_} )->{reason}, qr/nothing to send/, "@{$_}" )
  for [qw(--ranks 1 --sizes 64)], [qw(--ranks 2 --sizes 0)];
is( outcome( {}, 'alltoall', 'pairwise', qw(--in-place --ranks 2 --sizes 64) )->{status},
    'unsupported', 'an alltoall in place cannot be pairwise' );

subtest 'an algorithm that ends a launch' => sub {
    my $library = shared_library( 't/fixtures/forcing.c', '-ldl' );
    my ($number) = map { $doubling->{forced}{$_} } grep { /algorithm/i } keys %{ $doubling->{forced} };
    my $other = $open_mpi ? 'ring' : 'nb';
    my @backends = ( '--backend', "host,host:library:force=$other,host:library:force=recursive_doubling" );
    for ( [ FATAL => qr/a rank died/ ], [ ENDLESS => qr/no call returned/, qw(--hang-timeout 3s) ] ) {
        my ( $fault, $reason, @options ) = @{$_};
        my %env  = ( LD_PRELOAD => $library, $fault => $number );
        my $path = scratch();
        my $run  = collbench( { env => \%env }, qw(run --collective allreduce --ranks 2 --iterations 2),
            '--sizes', $fault eq 'FATAL' ? '8,16,32' : '16,32', @backends, @options, '-o', $path );
        my $file   = read_json($path);
        my @failed = grep { $_->{status} ne 'ok' } @{ $file->{results} };
        ok( $run->{status} == 1 && $file->{complete}, "$fault: the run fails, but only when it is complete" );
        is_deeply( [ map {"$_->{options}{force} $_->{bytes} $_->{status}"} @failed ],
            [ map {"recursive_doubling $_ failed"} $fault eq 'FATAL' ? ( 8, 16 ) : 16 ], 'its cases alone are lost' );
        like( $failed[0]{reason}, $reason, 'and say why' );
    }
};

SKIP: {
    skip 'the MPI library is Open MPI', 1 if $open_mpi;
    is( outcome( { MPIR_CVAR_BCAST_INTRA_ALGORITHM => 'binomial' }, 'bcast', 'binomial' )->{default_chosen_by},
        'MPIR_CVAR_BCAST_INTRA_ALGORITHM', 'a variable that outranks tuning files is recorded' );
}

SKIP: {
    skip 'the MPI library is not Open MPI', 1 if !$open_mpi;
    subtest 'under Open MPI' => sub {

        # two_proc fails on three ranks, so it is `ok` there only if something else ran.
        my $canary = sub {
            my (%env) = @_;
            return outcome( \%env, 'barrier', 'two_proc', qw(--ranks 3) )->{status};
        };
        my $rules = write_file( scratch(), "1\n6\n1\n0\n1\n0 4 0 0\n" );
        my %rules = ( OMPI_MCA_coll_tuned_dynamic_rules_filename => $rules );
        is( $canary->(), 'unsupported', 'the forced algorithm runs' );
        is( $canary->( %rules, OMPI_MCA_coll_tuned_use_dynamic_rules => 1 ), 'unsupported', 'not that of a rules file' );
        is( $canary->( OMPI_MCA_coll_sm_priority => 90 ), 'unsupported', 'nor a higher component' );
        is( $canary->( OMPI_MCA_coll_tuned_priority => -1 ), 'unsupported', 'nor any with tuned turned off' );

        my $chooser = sub { my (%env) = @_; return outcome( \%env, 'bcast', 'binomial' )->{default_chosen_by} };
        is( $chooser->( OMPI_MCA_coll_sm_priority => 90 ), 'coll_sm', 'a higher component is recorded' );
        is( $chooser->( OMPI_MCA_coll_sm_priority => 90, OMPI_MCA_coll => '^sm' ), 'rules', 'unless it is left out' );
        ok( !forced( \%rules, 'bcast', 'binomial' )->{environment}{variables}{OMPI_MCA_coll_tuned_use_dynamic_rules},
            'rules that lie idle are not woken' );
    };
}

done_testing;
