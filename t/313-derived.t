#!/usr/bin/perl

# What tables and figures derive from a result: what ran, the lower bound, and rates.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";

use Collbench;
use Results qw(modelled measured imported result_file report rows);
use Test::More;

subtest 'what ran' => sub {
    my $piped = sub {
        my ( $bytes, $segment ) = @_;
        my @ran = ( algorithm => 'chain', options => { levels => 2, segment => $segment } );
        return ( modelled( 'host', 1000, bytes => $bytes, @ran ),
            modelled( 'fpga:tree', 2000, bytes => $bytes ) );
    };
    my $file = result_file( $piped->( 8, 4096 ), $piped->( 16, 4096 ) );
    for my $section (qw(times winners bandwidth)) {
        my $text = report( $file, '--show', $section );
        like( $text, qr/chain:levels=2:segment=4K/, "in $section" );
        unlike( $text, qr/ran tree/, 'unless the label says it' );
    }
    like( report( $file, qw(--show times --where bytes=8) ), qr/host .* chain:levels=2/, 'a list' );
    like(
        report( result_file( map { $piped->( $_, 100 * $_ ) } 1 .. 5 ), '--show', 'times' ),
        qr/what ran\n.*^ +5 B +chain:levels=2:segment=500$/ms,
        'many picks have a table'
    );
};

subtest 'the lower bound' => sub {
    my @bound = ( model => { lower_bound_ns => 500 } );
    my $file  = result_file(
        map {
            (
                modelled( 'host', 4000, bytes => $_, @bound ),
                modelled( 'fpga', 1000, bytes => $_, @bound )
            )
        } 8,
        16
    );
    like( report( $file, '--show', 'times' ), qr/8 B +4 us +1 us +0.25 +500 ns +50%/, 'the best' );
    like( report( $file, '--show', 'details' ),  qr/8 B +12% +50%/,      'each series' );
    like( report( $file, '--show', 'findings' ), qr/at most 2.00 times/, 'what is left to gain' );
    is( ( rows($file) )[0]{share_of_bound}, 0.125, 'CSV' );

    succeeds( 'plot', $file, qw(--bound --kind speedup --keep -o), scratch('bound.svg') );
    like( read_file( scratch('bound.svg.gp') ), qr/"lower bound".*^16 8 8 8$/ms, 'a figure' );
    refuses( 'no place for it', 'plot', $file, qw(--bound --kind winner --format svg) );
    like(
        succeeds( 'plot', result_file( measured( 'host', 1 ) ), qw(--bound --format svg) )->{err},
        qr/none to draw/,
        'a measurement has none'
    );
};

# 8 ranks take 1 us for 1,000 bytes.
subtest 'rates' => sub {
    my %expected = (
        allreduce        => '1,1.75,',
        bcast            => '1,1,',
        allgather        => '8,7,',
        'reduce-scatter' => '8,7,',
        alltoall         => '8,7,',
        pingpong         => '1,,',
        bandwidth        => '1,,1000000',
        barrier          => ',,',
    );
    my $file = result_file(
        map { modelled( 'host', 1000, collective => $_, bytes => 1000 ) }
        sort keys %expected
    );
    is( join( q{,}, @{$_}{qw(bandwidth_gb_per_s bus_bandwidth_gb_per_s messages_per_s)} ),
        $expected{ $_->{collective} }, $_->{collective} )
      for rows($file);
    my $stream =
      result_file( map { imported( 'osu', 250, collective => 'bandwidth', bytes => $_ ) } 500, 1000 );
    like( report($stream), qr{reaches 4 GB/s.*messages/s.*1000 B +250 ns +4.00 +4000000}s,
        'a stream' );
};

done_testing;
