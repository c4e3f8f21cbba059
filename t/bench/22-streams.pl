#!/usr/bin/perl
# The streams beside OSU's: the same rates, in less time. An argument gives the number of launches.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Bench      qw(peer timed median heading figure);
use Collbench  qw(program mpiexec scratch read_json);
use List::Util qw(pairs);

my @LAUNCH   = ( mpiexec(), qw(-n 2 --bind-to core) );
my $LAUNCHES = shift // 21;
my $RESULTS  = scratch();

# Our figures over OSU's, from one launch of each: { BYTES => of the rate, seconds => of the time }.
sub ratios {
    my ( $osu, $collective ) = @_;
    my $theirs   = timed( @LAUNCH, $osu, qw(-m 1024:4194304) );
    my $ours     = timed( @LAUNCH, program(), qw(run --sizes 1K..4M --force -o), $RESULTS, '--collective', $collective );
    my %mb_per_s = $theirs->{output} =~ /^(\d+)\s+([\d.]+)/mg;
    return {
        seconds => $ours->{seconds} / $theirs->{seconds},
        map { $_->{bytes} => 1e3 * $_->{bytes} / $_->{time_ns}{median} / $mb_per_s{ $_->{bytes} } } @{ read_json($RESULTS)->{results} }
    };
}

for my $test ( pairs qw(osu_bw bandwidth osu_bibw bidirectional-bandwidth osu_mbw_mr multi-bandwidth) ) {
    my ( $name, $collective ) = @{$test};
    heading("$collective over $name: median of $LAUNCHES alternating launches");
    my $osu  = peer($name) or next;
    my @rows = map { ratios( $osu, $collective ) } 1 .. $LAUNCHES;
    for my $bytes ( map { 2**$_ } 10 .. 22 ) {
        figure( "rate at $bytes B", median( map { $_->{$bytes} } @rows ), 'x', at_least => 0.95, at_most => 1.05 );
    }
    figure( 'time of the whole command', median( map { $_->{seconds} } @rows ), 'x', at_most => 0.5 );
}
