#!/usr/bin/perl

# Files along the date, series named for their library, and outliers along any axis.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";

use Collbench;
use Results qw(modelled measured imported result_file report);
use Test::More;

sub night {
    my ( $day, $ns, $library ) = @_;
    my %environment = ( date => "2026-03-0$day", mpi => $library // 'MPICH Version: 4.0.2' );
    return result_file( [ environment => \%environment ], measured( 'host', $ns ) );
}

subtest 'nights are one line' => sub {
    my @nights = map { night( $_, $_ == 3 ? 1500 : 1000 + 10 * $_ ) } reverse 1 .. 6;
    my $text   = report(@nights);
    like( $text, qr/date +measured +95% interval.*\n +2026-03-01 +1.01 us/, 'in order of date' );
    like( $text, qr/Outlier: host .* 1.5 us on 2026-03-03, 1.44 times/, 'a bad one' );
    succeeds( 'plot', @nights, '--keep', '-o', scratch('nights.svg') );
    my $script = read_file( scratch('nights.svg.gp') );
    is( scalar( () = $script =~ /<< END/g ), 1, 'one trace' );
    like( $script, qr/^2 1500 1470 1530$/m, 'with its band' );
    unlike( report( @nights[ 0, 1 ] ), qr/^ +date/m, 'a few files stand side by side' );
    like( report( @nights[ 0, 1 ], qw(--axis date) ), qr/^ +date/m, 'unless --axis says' );
    unlike( report( @nights, '--where', 'date>=2026-03-04' ), qr/1.5 us/, '--where' );
};

subtest 'dates' => sub {
    like(
        report( night( 1, 1000 ), night( 2, 3000 ), night( 1, 2000 ), qw(--axis date) ),
        qr/03-01 +1 us.*\n.*03-01 [#]2 +2 us.*\n.*03-02 +3 us/,
        'two runs of one day'
    );
    my @logs = map { result_file( imported( 'osu', $_ ) ) } 1000, 2000;
    refuses( '2026-03-01=FILE', 'report', @logs, qw(--axis date) );
    like(
        report( "2026-02-01=$logs[0]", "2026-01-01=$logs[1]", qw(--axis date) ),
        qr/2026-01-01 +2 us.*\n +2026-02-01 +1 us/,
        'a label gives a log its date'
    );
};

subtest 'libraries name their series' => sub {
    my %names = (
        'Open MPI v5.0.5'                                       => 'Open MPI 5.0.5',
        'Intel(R) MPI Library 2021.10 for Linux* OS'            => 'Intel(R) MPI 2021.10',
        'MPI VERSION : CRAY MPICH version 8.1.25 (ANL base 3.4)' => 'CRAY MPICH 8.1.25',
    );
    my @files = ( night( 1, 1000 ), map { night( 1, 2000, $_ ) } sort keys %names );
    my $text  = report(@files);
    like( $text, qr/^ +\Q$_\E +measured/m, $_ ) for 'MPICH 4.0.2', sort values %names;
    like( report( @files, '--baseline', $_ ), qr/Ratios are to Open MPI 5.0.5/, '--baseline' )
      for 'Open MPI', $files[3];
    like( report( "a=$files[0]", "b=$files[1]" ), qr/^ +b +measured/m, 'a label comes first' );
};

subtest 'outliers along the size' => sub {
    my $findings = sub {
        my ( $make, @times ) = @_;
        my @results = map { $make->( 'host', $times[$_], bytes => 1024 << $_ ) } keys @times;
        return report( result_file(@results), qw(--show findings) );
    };
    like( $findings->( \&measured, 100, 110, 400, 200, 300 ), qr/400 ns at 4 KiB, 2.00 times/, 'a peak' );
    like( $findings->( \&modelled, 100, 200, 800, 800, 1600 ), qr/at 4 KiB, 2.00 .* each byte/, 'a dip in rate' );
    unlike( $findings->( \&modelled, 100, 100, 200, 800, 1600 ), qr/Outlier/, 'a knee is none' );
    my $noisy = sub { my @arguments = @_; return measured( @arguments, spread => 0.4 ) };
    unlike( $findings->( $noisy, 100, 130, 100 ), qr/Outlier/, 'nor is noise' );
};

done_testing;
