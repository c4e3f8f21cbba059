#!/usr/bin/perl

# Fits the presets of real machines again, and prints the table of docs/validation.md on how well
# such fits predict (make machines). Arguments name the machines; by default all.

use strict;
use warnings;

use FindBin;
use List::Util qw(uniq);
use lib "$FindBin::Bin/lib";
use Collbench;
use Formula qw(formula_predict);
use Timings qw(machines timings fit predict median_error within_range winners);

sub percent { my ($share) = @_; return sprintf '%.*f%%', $share < 0.2 ? 1 : 0, 100 * $share }

sub print_row {
    my ( $name, $what, $ours, $formula ) = @_;
    my ( $within, $width ) = within_range( @{$ours} );
    printf "| `%s` | %s | %d | %s | %s | %d of %d | %s | %.2f |\n", $name, $what, scalar @{$ours},
      percent( median_error( @{$ours} ) ), percent( median_error( @{$formula} ) ), winners( @{$ours} ),
      percent($within), $width;
    my @usual = grep { !$ours->[$_]{slow} } keys @{$ours};
    print_row( $name, 'the same, scored without the slow jobs', [ @{$ours}[@usual] ], [ @{$formula}[@usual] ] ) if @usual < @{$ours};
    return;
}

# Predicts each of the groups from a fit to all other rows.
sub print_left_out {
    my ( $name, $what, $rows, @groups ) = @_;
    my ( @ours, @formula );
    for my $in_group (@groups) {
        my @known   = grep { !$in_group->($_) } @{$rows};
        my @unknown = grep { $in_group->($_) } @{$rows};
        push @ours,    predict( fit( $name, @known ), @unknown );
        push @formula, formula_predict( \@known, @unknown );
    }
    return print_row( $name, $what, \@ours, \@formula );
}

# The fit names the scratch files that it read.
sub write_preset {
    my ( $name, $fitted ) = @_;
    my $folder = $name eq 'fugaku' ? 'fugaku' : 'clusters';
    my $origin = read_json($fitted)->{calibration}{to};
    my $text   = read_file($fitted) =~ s{\Q$origin\E}{the timings in configs/$folder/}gxr;
    return write_file( source_path("configs/machines/$name.json"), $text );
}

STDOUT->autoflush;
for my $name ( @ARGV ? @ARGV : machines() ) {
    my @rows   = timings($name);
    my $preset = write_preset( $name, fit( $name, @rows ) );
    print_row( $name, 'nothing: a fit', [ predict( $preset, @rows ) ], [ formula_predict( \@rows, @rows ) ] );
    print_left_out( $name, 'the largest jobs', \@rows, sub { $_[0]{large} } );
    print_left_out( $name, 'allgather',        \@rows, sub { $_[0]{collective} eq 'allgather' } );
}
