#!/usr/bin/perl
# Calibration: how long it takes, and how close the model then is to this machine.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Bench     qw(timed alternate median heading figure);
use Collbench qw(program scratch read_json source_path);

my ( $MACHINE, $RESULTS, $MODELLED ) = map { scratch("$_.json") } qw(machine results modelled);
my @CASES = qw(--ranks 2 --sizes 4..1M --force);

# The median error of the modelled host algorithms among these results, in percent.
sub median_error {
    my (@results) = @_;
    my %times;
    for my $result ( grep { $_->{status} eq 'ok' && $_->{backend} eq 'host' } @results ) {
        $times{"@{$result}{qw(collective label bytes)}"}{ $result->{source} } = $result->{time_ns}{median};
    }
    return 100 * median( map { abs $_->{modelled} / $_->{measured} - 1 } grep { $_->{modelled} && $_->{measured} } values %times );
}

sub results_in { my ($path) = @_; return @{ read_json($path)->{results} } }

heading('Calibrating on timings of Fugaku');
timed( program(), 'import', source_path('configs/fugaku/timings.csv'), qw(--datatype int32 -o), scratch('fugaku.json') );
my @FUGAKU = ( scratch('fugaku.json'), '--machine', source_path('configs/fugaku/start.json'), qw(--keep network.bandwidth) );
my $fit = timed( program(), 'calibrate', @FUGAKU, '--where', 'collective=allreduce,bcast', '--where', 'ranks=4,8,512', '--where', 'bytes>=256', '-o', $MACHINE );
my $cases = read_json($MACHINE)->{calibration}{cases};
figure( "CPU time for $cases cases on up to 512 nodes", $fit->{cpu_seconds}, 's', at_most => sprintf q{%.2f}, 5 * $cases / 114 );

heading('Calibrating at 2 ranks');
my $calibrate = sub { timed( program(), qw(calibrate --ranks 2 --force -o), $MACHINE )->{seconds} };
figure( 'a live calibration', alternate( 3, $calibrate ), 's' );

timed( program(), 'run', @CASES, '--backend', 'host:all,fpga', qw(--max-time 10ms -o), $RESULTS );
figure( 'host algorithms, fitted in the same run: median error', median_error( results_in($RESULTS) ), '%', at_most => 20 );

timed( program(), 'run', @CASES, qw(--backend host:all --machine), $MACHINE, '-o', $MODELLED );
my @measured = grep { $_->{source} eq 'measured' } results_in($RESULTS);
figure( 'the same, predicted from the earlier calibration', median_error( @measured, results_in($MODELLED) ), '%' );
