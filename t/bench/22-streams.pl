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

# One launch of each: { BYTES => [our rate, OSU's], seconds => our time over OSU's }. OSU gives a mean.
sub launch_both {
    my ( $osu, $collective ) = @_;
    my $theirs   = timed( @LAUNCH, $osu, qw(-m 1024:4194304) );
    my $ours     = timed( @LAUNCH, program(), qw(run --sizes 1K..4M --force -o), $RESULTS, '--collective', $collective );
    my %mb_per_s = $theirs->{output} =~ /^(\d+)\s+([\d.]+)/mg;
    return {
        seconds => $ours->{seconds} / $theirs->{seconds},
        map { $_->{bytes} => [ 1e3 * $_->{bytes} / $_->{time_ns}{mean}, $mb_per_s{ $_->{bytes} } ] } @{ read_json($RESULTS)->{results} }
    };
}

# At 4 and 8 KiB a launch of either program has one of two rates, a quarter apart, and about as
# often. A median would fall on either.
sub lower_quartile {
    my (@values) = @_;
    return ( sort { $a <=> $b } @values )[ @values / 4 ];
}

for my $test ( pairs qw(osu_bw bandwidth osu_bibw bidirectional-bandwidth osu_mbw_mr multi-bandwidth) ) {
    my ( $name, $collective ) = @{$test};
    heading("$collective over $name: lower quartiles of $LAUNCHES alternating launches");
    my $osu  = peer($name) or next;
    my @rows = map { launch_both( $osu, $collective ) } 1 .. $LAUNCHES;
    for my $bytes ( map { 2**$_ } 10 .. 22 ) {
        my $ratio = lower_quartile( map { $_->{$bytes}[0] } @rows ) / lower_quartile( map { $_->{$bytes}[1] } @rows );
        figure( "rate at $bytes B", $ratio, 'x', at_least => 0.95, at_most => 1.05 );
    }
    figure( 'time of the whole command', median( map { $_->{seconds} } @rows ), 'x', at_most => 0.5 );
}
