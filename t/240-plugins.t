#!/usr/bin/perl
# Plug-ins; and through one that misbehaves or counts on request, the checks and the counters.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use Measuring qw(all_ok shared_library warns);
use Test::More;

my $SUBJECT = 't/fixtures/measure/subject.c';
my $subject = shared_library($SUBJECT);
my @SHORT   = qw(--ranks 2 --collective allreduce --sizes 40 --iterations 5);

subtest 'the example' => sub {
    my $ring    = shared_library( 'docs/examples/plugin.c', qw(-Wall -Wextra -Werror) );
    my @results = results( qw(--ranks 3 --root 1 --sizes 999 --iterations 2 --collective),
        'barrier,bcast', '--backend', "$ring,$ring:direction=down" );
    all_ok( 'is right', @results );
    is(
        "@{ $results[1] }{qw(backend algorithm)} $results[1]{options}{direction}",
        'plugin ring down',
        'is named'
    );
    my ( undef, $refused ) = results( @SHORT, '--backend', "host,$ring" );
    is(
        "@{$refused}{qw(status reason)}",
        'unsupported ring: it has only barrier and bcast',
        'may refuse'
    );
};

subtest 'what is not a plug-in' => sub {
    refuses( 'cannot load', 'run', '--backend', scratch('absent.so') );
    refuses( 'does not define',
        'run', '--backend', shared_library( 't/fixtures/measure/hosts.c', '-ldl' ) );
    refuses( 'rebuild it', 'run', '--backend', shared_library( $SUBJECT, '-DABI=7' ) );
};

subtest 'the harness' => sub {
    my %env = ( LD_PRELOAD => shared_library('t/fixtures/measure/types.c') );
    all_ok( 'receives messages as the type that it sends', results( { env => \%env }, @SHORT ) );
};

subtest 'faults' => sub {
    my %outcomes = (
        spoil    => qr/^failed wrong data on rank 1 at index 9: expected/,
        nothing  => qr/^failed wrong data on rank 0 at index 0/,
        remember => qr/^failed wrong data/,
        break    => qr/^failed subject: the card is on fire/,
        refuse   => qr/^unsupported subject: no card in the last host/,
    );
    my ( $path, $backends ) =
      ( scratch(), join q{,}, 'host', map { "$subject:do=$_" } sort keys %outcomes );
    is( collbench( 'run', @SHORT, '--backend', $backends, '-o', $path )->{status},
        1, 'fail the run' );
    my ( $host, @faulty ) = @{ read_json($path)->{results} };
    all_ok( 'but not their rivals', $host );
    is( scalar @faulty, scalar keys %outcomes, 'each has a result' );
    like( "@{$_}{qw(status reason)}", $outcomes{ $_->{options}{do} }, $_->{options}{do} )
      for @faulty;

    my ($unchecked) = results( @SHORT, qw(--check off --backend), "$subject:do=spoil" );
    is( "@{$unchecked}{qw(status check)}", 'ok off', 'an unchecked result says so' );

    # A rank that is stalled for as long as the late one hides the fault, so there are many cases.
    collbench( qw(run --ranks 2 --collective barrier --iterations 1 --force -o),
        $path, '--backend', join q{,}, ("$subject:do=nothing") x 8 );
    ok(
        (
            grep { ( $_->{reason} // q{} ) =~ /rank \d left the barrier .* before rank \d entered/ }
              @{ read_json($path)->{results} }
        ),
        'a barrier that holds no one'
    );
};

subtest 'conditions reach the call' => sub {
    my @options = (
        qw(run --ranks 2 --collective reduce --sizes 40 --iterations 5 --backend),
        "$subject:do=tell"
    );
    like( succeeds( @options, qw(--root 1) )->{err}, qr/roots 2, two buffers/, 'a fixed root' );
    like(
        succeeds( @options, qw(--root rotate --in-place) )->{err},
        qr/roots 3, one buffer/,
        'a rotating one, in place'
    );
};

# To the nearest 5, as the program has a stray fault now and then.
sub page_counts {
    my ($counter) = @_;
    return join q{ }, map { 5 * int $counter->{$_} / 5 + 0.5 } qw(min median max);
}

subtest 'counters' => sub {
    my ($result) = results( @SHORT, qw(--check off --backend),
        "$subject:do=touch", '--counters', 'usage::minor_faults,no_such::event' );
    my ( $faults, $absent ) = @{ $result->{counters} }{qw(usage::minor_faults no_such::event)};
    is( page_counts($faults), '40 50 60', 'ranks that touch 40 and 60 pages a call' );
    is_deeply( [ keys %{$absent} ], ['unavailable'], 'a counter that is absent has no count' );
    ok( warns( $result, qr/no_such::event is unavailable/ ), 'and a warning' );
    refuses( q{'usage::minor_faults'}, 'run', @SHORT, qw(--counters usage::minor_fault) );

  SKIP: {
        skip 'built without PAPI', 1 if $absent->{unavailable} =~ /without PAPI/;
        refuses( q{'PAPI_TOT_CYC'}, 'run', @SHORT, qw(--counters PAPI_TOT_CYCLE) );

        # Some builds of PAPI lack software-defined events, and some machines the kernel's.
        my $counting = shared_library( $SUBJECT, qw(-DWITH_SDE -lsde) ) // $subject;
        ($result) = results( @SHORT, qw(--check off --backend),
            "$counting:do=touch", '--counters',
            'PAPI_TOT_CYC,sde:::subject::events,perf::PAGE-FAULTS' );
        ( my $events, $faults ) =
          @{ $result->{counters} }{qw(sde:::subject::events perf::PAGE-FAULTS)};
        skip 'PAPI can count nothing here', 1 if $events->{unavailable} && $faults->{unavailable};
        is_deeply(
            $events,
            { min => 3, median => 3.5, max => 4 },
            'PAPI counts the events of a plug-in'
        ) if !$events->{unavailable};
        is( page_counts($faults), '40 50 60', 'PAPI counts page faults' )
          if !$faults->{unavailable};
    }
};

done_testing();
