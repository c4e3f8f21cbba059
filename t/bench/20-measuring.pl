#!/usr/bin/perl
# Measuring, beside OSU and IMB: the same figures, in less time, with verdicts that can be trusted.
# Arguments pick sections by name.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Bench      qw(peer timed alternate median geometric_mean heading figure sections);
use Collbench  qw(program mpiexec scratch read_json start finish);
use List::Util qw(max sum);

my @LAUNCH  = ( mpiexec(), qw(-n 2 --bind-to core) );
my $SIZES = join q{,}, map { 4 * int( $_ + 1.2**$_ ) } 1 .. 50;
my $RESULTS = scratch('results.json');

sub measure {
    my (@options) = @_;
    timed( @LAUNCH, program(), 'run', @options, '--force', '-o', $RESULTS );
    return grep { $_->{status} eq 'ok' } @{ read_json($RESULTS)->{results} };
}

# The median, over launches, of each value in the { NAME => VALUE } that `launch` returns.
sub launch_medians {
    my ( $launches, $launch ) = @_;
    my @rows = map { $launch->() } 1 .. $launches;
    my %medians;
    for my $name ( keys %{ $rows[0] } ) {
        $medians{$name} = median( map { $_->{$name} } @rows );
    }
    return %medians;
}

# { "COLLECTIVE BYTES" => the first backend's time over the second's }.
sub rival_ratios {
    my (@options) = @_;
    my %times;
    push @{ $times{"$_->{collective} $_->{bytes}"} }, $_->{time_ns}{median}
      for measure( @options, qw(--max-time 20ms) );
    return { map { $_ => $times{$_}[0] / $times{$_}[1] } grep { $times{$_}[1] } keys %times };
}

sub osu_ratios {
    my ( $osu, $collective ) = @_;
    my @type   = $collective eq 'allreduce' ? qw(-T mpi_float) : ();
    my $table  = timed( @LAUNCH, $osu, qw(-m 1024:1048576), @type )->{output};
    my %osu_us = $table =~ /^(\d+)\s+([\d.]+)/mg;
    my @ours =
      measure( '--collective', $collective, qw(--sizes 1K..1M --sync barrier --max-time 30ms) );
    return { map { $_->{bytes} => $_->{time_ns}{rank_mean} / 1e3 / $osu_us{ $_->{bytes} } } @ours };
}

sub agreement {
    heading('Our rank_mean over the mean of OSU: median of 20 alternating launches');
    for my $collective (qw(allreduce bcast)) {
        my $osu   = peer("osu_$collective") or next;
        my %ratio = launch_medians( 20, sub { osu_ratios( $osu, $collective ) } );
        figure( "$collective, $_ B", $ratio{$_}, 'x', at_least => 0.9, at_most => 1.1 )
          for sort { $a <=> $b } keys %ratio;
    }
    return;
}

sub null_times {
    my @results = measure( qw(--collective barrier --backend null --sync), 'clock,barrier' );
    return {
        reading => read_json($RESULTS)->{environment}{clock}{reading_ns},
        map { $_->{conditions}{sync} => $_->{time_ns}{median} } @results
    };
}

sub harness {
    heading('The null backend: median of 15 launches');
    my %time_ns = launch_medians( 15, \&null_times );
    figure( 'one reading of the clock', $time_ns{reading}, 'ns' );
    figure( "--sync $_", $time_ns{$_}, 'ns', at_most => 39 ) for qw(clock barrier);
    return;
}

sub seconds {
    my (@commands) = @_;
    return sub {
        sum 0, map { timed( @LAUNCH, @{$_} )->{seconds} } @commands;
    };
}

sub wall_time {
    heading('Barrier, allreduce and bcast, 4 B to 1 MiB, checked, to 5%: median of 15 runs');
    my @osu = map { peer("osu_$_") // () } qw(barrier allreduce bcast);
    my @imb = peer('IMB-MPI1') // ();
    my ( $ours_s, $least_s, $osu_s, $imb_s ) = alternate(
        15,
        seconds( [ program(), qw(run --precision 5% --force -o), $RESULTS ] ),
        seconds( [ program(), qw(run --collective barrier --iterations 1 --force -o), $RESULTS ] ),
        seconds( map { [$_] } @osu ),
        seconds( map { [ $_, qw(Barrier Allreduce Bcast) ] } @imb ),
    );
    figure( 'collbench', 1e3 * $ours_s, 'ms' );
    figure( 'a run of one barrier, which is mostly the start and end of MPI', 1e3 * $least_s, 'ms' );
    figure( 'over the three default runs of OSU', $ours_s / $osu_s, 'x', at_most => 0.25 )
      if @osu == 3;
    figure( 'over the default run of IMB', $ours_s / $imb_s, 'x', at_most => 0.5 ) if @imb;
    return;
}

# In how many of 100 cases a report gives the second backend one of these verdicts.
sub count_verdicts {
    my ( $backends, $verdict, @options ) = @_;
    measure( '--backend', $backends, qw(--collective), 'allreduce,bcast',
        @options, qw(--max-time 20ms --sizes), $SIZES );
    my $table = timed( program(), qw(report --format csv), $RESULTS )->{output};
    return scalar( () = $table =~ /,(?:$verdict)\b/g );
}

sub judge_verdicts {
    my ( $condition, @options ) = @_;
    figure(
        "$_ called different from itself$condition",
        count_verdicts( "$_,$_", 'faster|slower', @options ),
        '%', at_most => 10
    ) for qw(host:library host:shm);
    figure(
        "11 us called slower than 10 us$condition",
        count_verdicts( 'null:delay=10us,null:delay=11us', 'slower', @options ),
        '%', at_least => 90
    );
    return;
}

# The three bitwise ops cost the same, so they repeat each case a moment later.
sub disjoint_repeats {
    my (@options) = @_;
    my @intervals = map { $_->{time_ns}{ci95} }
      measure( qw(--collective allreduce --datatype int32 --max-time 20ms --op), 'band,bor,bxor', '--sizes', $SIZES, @options );
    return scalar grep { $intervals[$_][1] < $intervals[ $_ + 50 ][0] || $intervals[ $_ + 50 ][1] < $intervals[$_][0] } 0 .. 99;
}

sub verdicts {
    heading('Verdicts in 100 cases');
    for my $precision (qw(3% 5%)) {
        judge_verdicts( ", to $precision", '--precision', $precision );
        figure( "an interval misses that of a repeat, to $precision", disjoint_repeats( '--precision', $precision ), '%' );
    }
    my $hog = start( $^X, '-e', '1 while kill 0, $ARGV[0]', $$ );
    judge_verdicts(', beside a CPU hog');
    kill 'TERM', $hog->{pid};
    finish($hog);
    return;
}

# The best library that we know of is MPICH 5: build with its MPICC to set host:shm against that.
sub shared_memory {
    heading('Speed-up of host:shm over the library, 8 B to 16 MiB: median of 5 launches');
    for ( [ 'barrier,allreduce,bcast', 2.5, 1.2 ], [ 'allgather,reduce-scatter,alltoall', 2.5, 1.2 ] ) {
        my ( $collectives, $mean, $least ) = @{$_};
        my @options = ( '--collective', $collectives, '--backend', 'host,host:shm', qw(--sizes 8..16M) );
        my %ratio   = launch_medians( 5, sub { rival_ratios(@options) } );
        my ($worst) = sort { $ratio{$a} <=> $ratio{$b} } keys %ratio;
        figure( "$collectives, geometric mean", geometric_mean( values %ratio ), 'x', at_least => $mean );
        figure( "least, at $worst B", $ratio{$worst}, 'x', at_least => $least );
    }
    return;
}

sub schedules {
    heading('Our schedule over the same algorithm of MPICH, 8 B to 1 MiB: median of 5 launches');
    for (
        [qw(barrier dissemination dissemination)],
        [qw(allreduce recursive-doubling recursive_doubling)],
        [qw(allreduce rabenseifner reduce_scatter_allgather)],
        [qw(bcast binomial binomial)],
        [qw(bcast scatter-allgather scatter_ring_allgather)],
        [qw(reduce tree binomial)],
        [qw(allgather ring ring)],
        [qw(allgather recursive-doubling recursive_doubling)],
        [qw(allgather bruck brucks)],
        [qw(reduce-scatter recursive-halving recursive_halving)],
        [qw(reduce-scatter ring pairwise)],    # which on two ranks is the same
        [qw(alltoall pairwise pairwise)],
        [qw(alltoall linear scattered)],
        [qw(alltoall bruck brucks)],
      )
    {
        my ( $collective, $ours, $theirs ) = @{$_};
        my @options =
          ( '--collective', $collective, '--backend', "host:$ours,host:library:force=$theirs", qw(--sizes 8..1M) );
        my %ratio = eval {
            launch_medians( 5, sub { rival_ratios(@options) } );
        };
        if ( !%ratio ) {
            print "  this MPI library cannot force $collective $theirs, so it is not compared\n";
            next;
        }
        figure( "$collective $ours, geometric mean", geometric_mean( values %ratio ), 'x' );
        figure( "$collective $ours, most", max( values %ratio ), 'x', at_most => 1.15 );
    }
    return;
}

sections(
    agreement => \&agreement,
    harness   => \&harness,
    wall      => \&wall_time,
    verdicts  => \&verdicts,
    shm       => \&shared_memory,
    schedules => \&schedules,
);
