#!/usr/bin/perl

# The presets of real machines against their timings, and fits against timings that they have not
# seen. Only rows that are quick to model are used; t/machines.pl uses all.

use strict;
use warnings;

use FindBin;
use Test::More;
use lib "$FindBin::Bin/lib";
use Collbench;
use Formula qw(formula_predict);
use Timings qw(machines timings is_quick fit predict median_error within_range winners);

# The most median error of the preset, on the largest jobs, and on a collective that was left out.
my %LIMITS = (
    fugaku       => [ 0.08, 0.22, 0.12 ],
    leonardo     => [ 0.15, 0.40, 0.40 ],
    lumi         => [ 0.12, 0.25, 0.25 ],
    marenostrum5 => [ 0.12, 0.45, 0.25 ],
);

sub predicts {
    my ( $name, $what, $limit, $is_unknown, @rows ) = @_;
    my @known   = grep { !$is_unknown->($_) } @rows;
    my @unknown = grep { $is_unknown->($_) } @rows;
    my $error   = median_error( predict( fit( $name, @known ), @unknown ) );
    note sprintf '%s: %.1f%%; the formula %.1f%%', $what, 100 * $error, 100 * median_error( formula_predict( \@known, @unknown ) );
    return cmp_ok( $error, '<=', $limit, "a fit predicts $what" );
}

for my $name ( machines() ) {
    subtest $name => sub {
        my @rows = grep { is_quick($_) } timings($name);
        my @ours = predict( $name, @rows );
        my ( $good, $contests ) = winners(@ours);
        cmp_ok( median_error(@ours),        '<=', $LIMITS{$name}[0], 'the median error of the preset' );
        cmp_ok( ( within_range(@ours) )[0], '>=', 0.85,              'the times lie in their ranges' );
        cmp_ok( $good / $contests,         '>=', 0.8,               'it names the winner' );

        # Some 50 rows are enough for a fit.
        my $stride = 1 + int @rows / 64;
        my @some   = @rows[ grep { $_ % $stride == 0 } keys @rows ];
        predicts( $name, 'the largest jobs', $LIMITS{$name}[1], sub { $_[0]{large} },                     @some );
        predicts( $name, 'allgather',        $LIMITS{$name}[2], sub { $_[0]{collective} eq 'allgather' }, @some );
    };
}

done_testing;
