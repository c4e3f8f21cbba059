#!/usr/bin/perl

# collbench plot: every kind and format, and what the pictures say.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";

use Collbench;
use Results qw(modelled measured imported result_file script);
use Test::More;

sub svg { my @arguments = @_; return succeeds( 'plot', @arguments, '--format', 'svg' )->{out} }

# The texts of a picture, one a line.
sub texts {
    my @arguments = @_;
    return join "\n", svg(@arguments) =~ m{<text>(?:<tspan[^>]*>)?([^<]*)}g, q{};
}

my @results;
for my $ranks ( 8, 64 ) {
    my @breakdown = ( model => { breakdown_ns => { host => 600, wire => 400 } } );
    for my $bytes ( 32, 1024, 32_768, 1_048_576 ) {
        my @case = ( ranks => $ranks, bytes => $bytes );
        push @results, measured( 'host:ring', 2000 + $bytes, @case ),
          modelled( 'host:ring', 2200 + $bytes * 1.1, @case ),
          modelled( 'fpga', 1000 + 2 * $bytes, @case, @breakdown );
    }
    push @results,
      modelled( 'fpga', 10 * $ranks, collective => 'barrier', ranks => $ranks, bytes => 0 );
}
my $file = result_file(@results);
my $sweep =
  result_file( map { modelled( 'fpga', 1e6 / $_, set => { 'fpga.clock' => "${_}MHz" } ) } 400,
    100, 200 );

subtest 'kinds' => sub {
    my %expected = (
        auto => [
            'local',
            'barrier',
            'ranks',
            'message size',
            '1 KiB',
            "10 \xc2\xb5s",
            'host:ring (measured)',
            'host:ring (modelled)'
        ],
        time         => [ 'allreduce, 64 ranks', 'median time' ],
        scaling      => [ 'allreduce, 1 MiB',    '64' ],
        bandwidth    => ['1 GB/s'],
        speedup      => ['speed-up'],
        winner       => [ 'fpga (modelled)',  '1.9' ],
        distribution => [ 'share of samples', '100%' ],
        breakdown    => [ 'wire',             "fpga (modelled): 1 \xc2\xb5s" ],
        model        => [ 'measured time',    'allreduce, local: median error 10%' ],
        sweep        => [ 'fpga.clock',       '200 MHz' ],
    );
    for my $kind ( sort keys %expected ) {
        my $texts = texts( $kind eq 'sweep' ? $sweep : $file, '--kind', $kind );
        like( $texts, qr/^\s*\Q$_\E$/m, "$kind reads $_" ) for @{ $expected{$kind} };
    }
    like( texts($sweep), qr/fpga.clock/, 'a sweep needs no options' );
    refuses( q{'sweep' needs a sweep}, 'plot', $file,  '--kind', 'sweep', '--format', 'svg' );
    refuses( q{'model' needs},         'plot', $sweep, '--kind', 'model', '--format', 'svg' );
};

subtest 'formats and sizes' => sub {
    my %starts = (
        svg => qr/<svg\s+width="320"/,
        pdf => qr/MediaBox \[ 0 0 240 /,
        png => qr/IHDR\0\0\x03\xe8/,
        tex => qr/\{f-art\}/
    );
    for my $format ( sort keys %starts ) {
        succeeds( 'plot', $sweep, '--size', 'column', '-o', scratch("f.$format") );
        like( read_file( scratch("f.$format") ), $starts{$format}, $format );
    }
    like( read_file( scratch('f-art.pdf') ), qr/\A%PDF/, 'the lines of the TeX figure' );
    like( svg( $sweep, '--size', '5in' ),    qr/<svg\s+width="480"/, 'any width' );
    refuses( '2in to 20in',              'plot', $sweep, '--size', '1cm', '--format', 'svg' );
    refuses( q{unknown extension 'jpg'}, 'plot', $sweep, '-o',     scratch('f.jpg') );
    refuses( '-o figure.pdf',            'plot', $sweep );
};

subtest 'the kept script draws the same picture' => sub {
    like(
        script( $file, '--where', 'ranks=8' ),
        qr/^1024 3024 2963.52 3084.48$/m,
        'it holds the data'
    );
    my $picture = read_file( scratch('kept.svg') );
    unlink scratch('kept.svg');
    execute( { dir => scratch(q{.}) }, 'gnuplot', '-d', 'kept.svg.gp' );
    ok( read_file( scratch('kept.svg') ) eq $picture, 'byte for byte' );
};

subtest 'styles' => sub {
    my $style = sub {
        my ( $name, @arguments ) = @_;
        my ($line) = script(@arguments) =~ /nohead (.*)\n.*\nset label "\Q$name\E"/;
        return $line // "no $name";
    };
    my $ring = $style->( 'host:ring (measured)', $file );
    like( $ring, qr/dashtype solid/, 'measured is solid' );
    is(
        $style->( 'host:ring (modelled)', $file ),
        $ring =~ s/solid/(dash, gap)/r,
        'its model is dashed, in its colour'
    );
    is(
        $style->( 'fpga (modelled)', $file ),
        $style->( 'fpga', $sweep ),
        'a colour holds across files'
    );

    my $many =
      result_file( map { ( modelled( "x$_", $_ ), modelled( "x$_", $_, bytes => 8 ) ) } 1 .. 20 );
    is(
        $style->( 'x2', $many, '--where', 'label=x2,x17' ),
        $style->( 'x2', $many, '--where', 'label=x2' ),
        'and under --where'
    );
    my $texts = texts($many);
    is( scalar( () = $texts =~ /part \d of 4/g ), 4, 'twenty series take four panels' );
    is( scalar( () = $texts =~ /^x1$/mg ), 4, 'each with the baseline' );
    is( scalar( () = $texts =~ /^x\d+$/mg ), 19 + 4, 'and all are named' );
};

subtest 'many panels' => sub {
    my $sizes = sub {
        my ($count) = @_;
        return result_file( map { measured( 'host', 1000, bytes => $_ ) } 1 .. $count );
    };
    my $all = texts( $sizes->(40), '--kind', 'distribution' );
    is( scalar( () = $all =~ /^\d+ B$/mg ), 40, 'are all drawn' );
    like( texts( $sizes->(50), '--kind', 'distribution' ), qr/42 of 50 panels/, 'or it says so' );
};

subtest 'awkward text stays text' => sub {
    my $label = qq{"`echo ran`'\n<|%s_\@x\\&};
    my $awkward =
      result_file( map { modelled( $label, $_, bytes => $_, set => { k => "$label$_" } ) } 8, 16 );
    my $shown = q{"`echo ran`' &lt;|%s_@x\\&amp;};
    like( texts( $awkward, '--kind', 'winner', '--title', $label ), qr/^\Q$shown\E$/m, 'title' );
    like( texts($awkward), qr/^\Q$shown\E: 8 ns$/m,                              'series' );
    my $ticks = result_file( map { modelled( 'host', 1, set => { k => "$label$_" } ) } 1, 2 );
    like( texts($ticks), qr/^\Q$shown\E1$/m, 'ticks' );
    my $markup = "]]> &#x1b;\xef\xbf\xbfz";
    like(
        texts( result_file( modelled( 'a]]>', 1 ) ), '--title', $markup ),
        qr/\A(?=.*^]]&[#]x3e; &[#]x26;[#]x1b; z$)(?!.*]]>)/ms,
        'what XML would misread'
    );
    refuses( 'not UTF-8', 'plot', $awkward, qw(--format svg --title), "\xff" );
    for my $name ( '|echo ran.svg', qq{<a "`b`'\n%_.tex} ) {
        succeeds( { dir => scratch(q{.}) }, 'plot', $awkward, '--keep', '-o', $name );
        ok( -s scratch($name), 'a file name' );
    }
};

subtest 'edge cases' => sub {
    like(
        texts( result_file( imported( 'osu', 1500 ) ) ),
        qr/osu: 1.5 \xc2\xb5s\n/,
        'one result is a bar'
    );
    my $zero = result_file( map { modelled( 'host', 5, bytes => $_ ) } 0, 8, 16 );
    like(
        succeeds( 'plot', $zero, '--format', 'svg' )->{err},
        qr/cannot show 0/,
        'a size of 0 is not dropped silently'
    );
    my $run =
      collbench( { env => { PATH => scratch('none') } }, 'plot', $file, '-o', scratch('none.svg') );
    is( $run->{status}, 1, 'without gnuplot it fails' );
    like( $run->{err}, qr/need gnuplot/, 'and says why' );
    ok( !-e scratch('none.svg'), 'leaving no file' );
};

done_testing;
