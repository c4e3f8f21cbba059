#!/usr/bin/perl

# What lets a figure or a table go into a paper untouched.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";

use Collbench;
use List::Util qw(uniq);
use Results    qw(modelled measured imported result_file csv_rows report script);
use Test::More;

sub latex { my @arguments = @_; return report( @arguments, qw(--format latex --show times) ) }

# The colour of each entry of the legends, by its name.
sub colours {
    my @arguments = @_;
    my @found     = script(@arguments) =~ /nohead linecolor rgb "(.*?)".*\n.*\nset label "(.*?)"/g;
    return { reverse @found };
}

# Each label is a series, with the time of its position at two sizes.
sub rivals {
    my @labels = @_;
    my @results;
    for my $bytes ( 8, 1024 ) {
        push @results, map { modelled( $labels[$_], 2000 * ( $_ + 1 ) + $bytes, bytes => $bytes ) }
          keys @labels;
    }
    return result_file(@results);
}

my $file = rivals( 'host', 'fpga:tree:shape=star', 'fpga:tree:shape=chain' );

subtest '--rename' => sub {
    my @renames = map { ( '--rename', $_ ) } 'fpga:tree:shape=star=k=8', 'host=MPI', 'local=',
      'allreduce, 8 ranks=Sum';
    like( report( $file, @renames ), qr/^Sum, float, sum: median time\n +MPI +k=8 /m, 'a table' );
    my $script = script( $file, @renames, '--rename', 'message size=vector' );
    like( $script, qr/^set label "$_" /m, "a figure has $_" ) for qw(Sum MPI k=8 vector);
    is( colours( $file, @renames )->{MPI}, colours($file)->{host}, 'a series keeps its colour' );
    like( report( $file, @renames, '--baseline', $_ ), qr/Ratios are to k=8/, "--baseline $_" )
      for 'k=8', 'fpga:tree:shape=star';
    refuses( q{did you mean 'host'}, $_, $file, qw(--rename hots=MPI -o), scratch('no.tex') )
      for qw(report plot);
    ok( !-e scratch('no.tex'), 'and nothing is written' );
    refuses( 'not OLD=NEW', 'report', $file, qw(--rename host) );
};

subtest 'captions and labels' => sub {
    my @float = ( '--caption', '5% of 2 us', '--label', 'x:a-1' );
    my $named = qr/\\caption\{5\\% of 2 \xc2\xb5s\}\n\\label\{x:a-1\}\n/;
    like( latex( $file, @float ), $named, 'a table' );
    like( report( $file, @float, qw(--format latex) ), qr/\\label\{x:a-1:2\}/, 'and the next' );
    like( succeeds( 'compare', $file, $file, @float, qw(--format latex) )->{out}, $named, 'compare' );
    for my $size ( [ column => 'figure' ], [ page => 'figure[*]' ] ) {
        succeeds( 'plot', $file, @float, '--size', $size->[0], '-o', scratch('f.tex') );
        like( read_file( scratch('f.tex') ), qr/$named\\end\{$size->[1]\}/, $size->[0] );
    }
    refuses( 'is for LaTeX', 'plot',   $file, @float,            '-o', scratch('f.pdf') );
    refuses( 'may hold only', 'report', $file, '--label', '}\\x', '-o', scratch('t.tex') );
};

subtest 'tables keep their type size' => sub {
    like( latex( rivals(qw(host fpga)) ), qr/\\begin\{table\}/, 'a narrow one takes a column' );
    my $wide = latex( rivals( 'host', map { "fpga:tree:shape=binomial:radix=$_" } 2 .. 6 ) );
    is( join( q{ }, $wide =~ /\\begin\{(table.?)\}/g ), 'table*', 'a wide one is one float' );
    like( $wide, qr/\\parbox.*fpga:\\allowbreak/, 'whose names wrap' );
};

subtest 'one source is said once' => sub {
    is( scalar( () = script($file) =~ /modelled/g ), 1, 'in a figure' );
    my $mixed = result_file( measured( 'host', 1 ), modelled( 'fpga', 1 ) );
    like( script($mixed), qr/host \(measured\).*fpga \(modelled\)/s, 'two stand in each entry' );
};

subtest 'a baseline that a key does not move' => sub {
    my @results;
    for my $width ( 4, 16, 64, 1_048_576 ) {
        for my $mhz ( 100, 400 ) {
            my @swept = ( set => { 'fpga.width' => "$width", 'fpga.clock' => "${mhz}MHz" } );
            push @results, modelled( 'host', 3000, @swept ),
              modelled( 'fpga', 1000 + 1e7 / $mhz / $width, @swept );
        }
    }
    my @view = ( result_file(@results), qw(--by fpga.width) );
    is_deeply(
        [ sort keys %{ colours( @view, qw(--kind sweep) ) } ],
        [ ( map { "fpga, fpga.width=$_" } '1 MiB', '16 B', '4 B', '64 B' ), 'host' ],
        'appears once'
    );
    is( scalar( () = csv_rows( report( @view, qw(--format csv) ) ) ), 16, 'CSV loses no result' );
};

subtest 'swept sizes' => sub {
    my @results;
    for my $bytes ( 32_768, 65_536 ) {
        my @swept = ( set => { 'switch.buffer' => "$bytes" } );
        push @results, modelled( 'host', 1000, @swept ), modelled( 'switch', 4.29e7 / $bytes, @swept );
    }
    like(
        report( result_file(@results) ),
        qr/about 41.9 KiB \(between 32 KiB and 64 KiB\)/,
        'have units'
    );
    my $latex = report( result_file(@results), qw(--format latex --show break-even --caption Mine) );
    like( $latex, qr/\\begin\{table\}.*of switch over host/s, 'the table fits a column' );
    like( $latex, qr/Mine.*switch.buffer.*\(modelled\)/s,    'a caption does not hide what it holds' );
};

subtest 'colours' => sub {
    my $host = colours($file)->{host};
    is( colours( rivals(qw(fpga host:recursive-doubling)) )->{'host:recursive-doubling'},
        $host, q{the host's only series has its colour} );
    my @labels = map { "host:$_" } qw(binomial recursive-doubling chain rabenseifner a b c d e f g h);
    my $chosen = join q{,}, @labels[ 0 .. 3, 10, 11 ];
    is( scalar( uniq values %{ colours( rivals(@labels), '--where', "label=$chosen" ) } ),
        6, 'none repeats in a figure' );
};

subtest 'speed-ups and winners' => sub {
    my $gain = result_file(
        map { ( modelled( 'host', 4060, bytes => $_ ), modelled( 'fpga', 1000 * $_, bytes => $_ ) ) }
          1 .. 4 );
    like( script( $gain, qw(--kind speedup --size column) ), qr/ytics.*"2".*"3".*"4"/, 'ticks' );
    like( script( $gain, qw(--kind winner) ), qr/runner-up/, 'a map explains its numbers' );
};

subtest 'several panels' => sub {
    my @results;
    for my $ranks ( 2, 4, 8, 16, 32 ) {
        push @results, map { modelled( 'host', $ranks * $_, ranks => $ranks, bytes => $_ ) } 1 .. 4;
    }
    my $script = script( result_file(@results), qw(--size column) );
    like( $script, qr/label "allreduce, local".*label "2 ranks"/s, 'what they share is said once' );
    is( scalar( uniq $script =~ /^set yrange (.*)/mg ), 1, 'rank counts share a scale' );
    cmp_ok( ( $script =~ /height = ([\d.]+)/ )[0], '<', 626, 'five fit the height of a column' );

    my $noisy = result_file( map { modelled( 'host', 1, conditions => $_ ) } {}, { noise => '1ms:2us' } );
    like( script($noisy), qr/label "no noise"/, 'the quiet one is named' );
};

subtest 'a figure claims no more than is known' => sub {
    like( script( result_file( measured( 'host', 900 ) ) ), qr/95% confidence/, 'it explains intervals' );
    unlike( script($file), qr/confidence/, 'where it has some' );
    my $partly = result_file( modelled( 'host', 2 ), modelled( 'fpga', 1 ),
        modelled( 'host', 1, collective => 'scan' ) );
    unlike( script( $partly, '--kind', $_ ), qr/scan/, "$_ needs rivals" ) for qw(winner speedup);
};

subtest 'a map of winners runs along a sweep' => sub {
    my @results;
    for my $mhz ( 100, 400 ) {
        my @swept = ( set => { 'fpga.clock' => "${mhz}MHz" } );
        push @results, modelled( 'host', 1000, @swept ), modelled( 'fpga', 2e5 / $mhz, @swept );
    }
    my $script = script( result_file(@results), qw(--kind winner) );
    like( $script, qr/xtics \("100 MHz" 0, "400 MHz" 1\)/, 'in one panel' );
};

subtest 'many rivals are ranked' => sub {
    my $forced = rivals( map { "host:library:force=$_" } qw(c a b) );
    my $text   = report( $forced, qw(--show times --baseline host:library:force=b) );
    like( $text, qr/1 +\S+=c .* 2 of 2\n +2 +\S+=a +modelled +1.82 +2.00 at 8 B/, 'in order' );
    like( $text, qr/8 B +6.01 us +\S+=c +2.01 us +0.33/, 'with the fastest in each case' );
    like( report( $forced, qw(--show all-times) ), qr/4.01 us/, 'every time is still there' );
};

subtest 'the summary' => sub {
    my $sources = { 'a.a' => 'assumed', 'a.b' => 'assumed: why', 'a.c' => 'published: where' };
    my $text    = report(
        result_file(
            [ machines => { m => { sources => $sources } }, environment => { mpi => 'Open MPI v5.0.5' } ],
            measured( 'host', 900, ranks => 2 ),
            map { modelled( $_, 1000 * length, machine => 'm' ) } qw(switch host torus)
        ),
        qw(--show summary)
    );
    like( $text, qr/1 time is measured with Open MPI 5.0.5/,         'what was measured' );
    like( $text, qr/3 times are modelled on m.*1 published, 2 assumed/, 'and what assumed' );
    like( $text, qr/host +1.25\S+ over torus +1.50\S+ over switch +4 us/, 'who wins' );
};

subtest 'the summary keeps apart what did not meet' => sub {
    my @results;
    for my $collective (qw(bcast reduce)) {
        my @case = ( collective => $collective );
        push @results, modelled( 'host', 1, @case, machine => 'a' ), modelled( 'fpga', 2, @case, machine => 'a' ),
          map { modelled( $_, 7 - length, @case, machine => 'b' ) } qw(host torus peach);
    }
    my $text = report( result_file(@results), qw(--show summary) );
    like( $text, qr/On a, of 2 cases with rivals, host \S+ wins 2[.]/, 'wins are counted by machine' );
    like( $text, qr/no clear winner: torus or peach/, 'a draw names those that are in it' );
};

subtest 'the summary does not overstate' => sub {
    my $text = report(
        result_file(
            [ machines => { m => { sources => { 'host.overhead' => 'fitted' } } } ],
            modelled( 'host', 100_001, machine => 'm' ),
            modelled( 'fpga', 100_000, machine => 'm' )
        ),
        qw(--show summary)
    );
    like( $text, qr/fitted. Those of fpga .* assumed/, 'a default card on a fitted machine' );
    like( $text, qr/no clear winner/,                  'a lead too small to print' );
};

subtest 'the page says how much rests on assumed values' => sub {
    succeeds( qw(run --machine fat-tree-cluster --ranks 4 --collective barrier --backend),
        'host:dissemination,fpga:tree', '-o', scratch('assumed.json') );
    like(
        report( scratch('assumed.json'), qw(--format html) ),
        qr/values are assumed.*Of 1 modelled verdict tried.*<nav>/s,
        'before the contents'
    );
};

# The break-even of times that are functions of the swept value. A time of 0 is unsupported.
sub break_even {
    my ( $key, $values, $host, $fpga ) = @_;
    my @results;
    for my $value ( @{$values} ) {
        my @swept = ( set => { $key => $value } );
        my ( $host_ns, $fpga_ns ) = map { $_->( $value =~ s/(?<=\d)\D+\z//r ) } $host, $fpga;
        push @results, modelled( 'host', $host_ns, @swept ),
          modelled( 'fpga', $fpga_ns, @swept, $fpga_ns ? () : ( status => 'unsupported' ) );
    }
    return ( report( result_file(@results), qw(--show break-even) ) =~ /(pays .*)/ )[0];
}

subtest 'a break-even is one' => sub {
    my $flat = sub { 4000 };
    like( break_even( 'host.overhead', [qw(100ns 1000ns)], sub { 8 * shift }, $flat ),
        qr/above about 500 ns/, 'where the host slows down' );
    like( break_even( 'host.reduce_rate', [qw(1GB/s 8GB/s)], sub { 8000 / shift }, $flat ),
        qr/below about 2 GB/, 'or speeds up' );
    like( break_even( 'host.reduce_rate', [qw(1GB/s 99GB/s)], sub { 8000 / shift }, $flat ),
        qr/some value between/, 'a wide step gives no figure' );
    like( break_even( 'fpga.pio_limit', [qw(0 512)], $flat, sub { 4100 - shift } ),
        qr/some value between/, 'nor does a limit' );
    is(
        break_even( 'fpga.max_size', [qw(512 4096)], $flat, sub { 1024 <= shift() ? 1 : 0 } ),
        'pays at 4 KiB; no time at 512 B',
        'a card does not pay where it cannot run'
    );
    is(
        break_even( 'fpga.ops', [qw(max min prod)], $flat, sub { 1100 * length shift } ),
        'pays at max, min',
        'words are listed'
    );
    my @swept = map { modelled( 'fpga', 1, set => { 'fpga.width' => $_ } ) } qw(4 8);
    like(
        report( result_file( imported( 'osu', 9, machine => 'far' ), @swept ), qw(--show break-even) ),
        qr/\(untested\).*Not alike: machine/s,
        'a log of another machine is said to be one'
    );
};

subtest 'the summary says what its times are' => sub {
    my $cut = result_file( imported( 'osu', 9, bytes => 8 ), imported( 'osu', 9, status => 'failed' ) );
    like( report( $cut, qw(--show summary) ), qr/at 8 B +9 ns +rank_mean/, 'and where they end' );
};

subtest 'a win needs a beaten rival' => sub {
    my @results = map { ( modelled( 'host', 2, bytes => $_ ), modelled( 'fpga', 1, bytes => $_ ) ) } 1 .. 3;
    $results[3]{status} = 'failed';
    my $gap = result_file(@results);
    my $alone = qr/at 2 B +host, with no rival/;
    like(
        report( $gap, qw(--show summary) ),
        qr/at 1 B +fpga.*\n +$alone.*\n +at 3 B +fpga/,
        'a stretch does not pass over a failure'
    );
    ok( !( script( $gap, qw(--kind winner) ) =~ /label "host"/ ), 'a map shows no walkover as a win' );
    my $wide = result_file(
        measured( 'host',      1200, spread => 0.4 ),
        measured( 'host:ring', 1000 ),
        measured( 'host:tree', 1100 )
    );
    like( report( $wide, qw(--show summary) ), qr/no clear winner/, 'the third may be the fastest' );
};

subtest 'figures that would not survive a paper' => sub {
    my $tall = result_file(
        map { ( modelled( 'host', 1, ranks => $_ ), modelled( 'host', 2, ranks => $_, bytes => 8 ) ) } 2 .. 9 );
    my @plot = ( 'plot', $tall, qw(--kind time -o), scratch('tall.tex') );
    refuses( 'too tall for a page', @plot, qw(--size column) );
    succeeds(@plot);
    like( latex( $file, '--caption', "\xce\xb1 \xe2\x89\xa4 2" ),
        qr/\\ensuremath\{\\alpha\} \\ensuremath\{\\leq\} 2/, 'Greek letters' );

    my @far    = ( model => { extrapolated => JSON::PP::true } );
    my $beyond = script( result_file( map { modelled( 'host', 1, bytes => $_, @far ) } 1, 2 ) );
    like( $beyond, qr/modelled, outside the calibrated range/, 'what holds for every time' );
    unlike( $beyond, qr/\xe2\x80\xa0/, 'is not marked on each' );

    my $stalled = result_file( measured( 'host', 1000, samples_ns => [ 900 .. 1299, 1e9 ] ) );
    like( script( $stalled, qw(--kind distribution) ), qr/xrange \[[\d.]+:13\d\d[.]/, 'one stall sets no scale' );
};

done_testing;
