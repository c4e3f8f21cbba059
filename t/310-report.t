#!/usr/bin/perl

# collbench report: what stands beside what, and what is said of it.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";

use Collbench;
use JSON::PP;
use Results qw(modelled measured imported result_file report rows);
use Test::More;

sub tables {
    my @arguments = @_;
    return report( @arguments, '--show', 'times' ) =~ /^(.*): \w+ time$/mg;
}

# One test: the text holds these words, however they are spaced.
sub says {
    my ( $text, $words, $name ) = @_;
    return like( $text =~ s/\s+/ /gr, qr/\Q$words\E/, $name );
}

my @SIZES  = ( 8, 1024, 65_536, 1_048_576 );
my $rivals = result_file(
    map {
        (
            measured( 'host',      2000 + $_,     bytes => $_, algorithm => 'library' ),
            measured( 'host#2',    2010 + $_,     bytes => $_, algorithm => 'library' ),
            measured( 'host:ring', 8000 + $_ / 4, bytes => $_ )
        )
    } @SIZES
);

like(
    report( $rivals, '--where', 'label=host:ring' ),
    qr/95% interval .*\n +8 B +8 us +7\S+ us to 8\S+ us/,
    'a series alone shows its intervals'
);

subtest 'rivals side by side' => sub {
    my $text = report($rivals);
    like(
        $text,
        qr/size +measured +measured +ratio +measured +ratio/,
        'the source heads each time'
    );
    says( $text, '8 B 2.01 us 2.02 us no difference 8 us 3.99 [3.87, 4.10]', 'a row' );
    like(
        report( $rivals, '--baseline', 'host:ring' ),
        qr/8 B +8 us +2.01 us +0.25 \[/,
        'another baseline'
    );
    says(
        $text,
        'host (measured) wins from 8 B to 1 KiB, 2.73 to 3.99 times as fast as '
          . 'host:ring (measured). - host:ring (measured) wins '
          . 'from 64 KiB to 1 MiB, 2.77 to 3.89',
        'findings'
    );
    like( $text, qr/Crossover between 1 KiB and 64 KiB/, 'a crossover' );
    refuses( q{did you mean 'host:ring'}, 'report', $rivals, '--baseline', 'host:rnig' );
    my @rows = rows($rivals);
    is( scalar @rows, 12, 'a CSV row for each result' );
    is_deeply(
        [ @{ $rows[2] }{qw(bytes median_ns verdict baseline)} ],
        [ 8, 8002, 'slower', 'host (measured)' ],
        'its cells'
    );
};

subtest 'a tie has no winner' => sub {
    my $text =
      report( result_file( measured( 'host:ring', 1000 ), measured( 'host:tree', 1010 ) ) );
    says( $text, 'No clear winner; host:ring (measured) takes 1 us',                  'finding' );
    says( $text, 'tie: host:ring (measured) 1 us host:tree (measured) no difference', 'table' );
};

subtest 'marks, picks, reasons and details' => sub {
    my $counters =
      { faults => { min => 1, median => 2, max => 3 }, cycles => { unavailable => 'no PMU' } };
    my $text = report(
        result_file(
            [ complete => JSON::PP::false, warnings => ['a busy machine'] ],
            measured(
                'host', 1000,
                bytes       => 8,
                measurement => { stopped => 'max-time' },
                overlap     => 0.25
            ),
            measured( 'host', 1000, bytes => 16, counters => $counters ),
            modelled(
                'fpga', 500,
                bytes => 8,
                model => { extrapolated => JSON::PP::true, host_cpu_ns => 77 }
            ),
            modelled( 'fpga', 500, bytes => 16, algorithm => 'adaptive' ),
            map {
                modelled( 'peach', 0, bytes => $_, status => 'unsupported', reason => 'no hubs' )
            } 8,
            16
        )
    );
    like( $text, $_, "has $_" )
      for qr/[*]1 us/, qr/[*] stopped at --max-time/, qr/\xe2\x80\xa0500 ns/,
      qr/outside the calibrated range/,
      qr/25%/, qr/77 ns/, qr/2 \[1, 3\]/, qr/cycles is unavailable: no PMU/,
      qr/ran tree at 8 B, adaptive at 16 B/,
      qr/peach \(modelled\) is unsupported: no hubs/, qr/is incomplete/, qr/a busy machine/;
};

subtest 'unlike results stay apart' => sub {
    for my $setting (
        [ datatype => 'int8' ],

        [ root       => 3 ],
        [ shape      => '2x4' ],
        [ conditions => { sync => 'none' } ]
      )
    {
        is(
            scalar(
                () = tables(
                    result_file( measured( 'host', 1000 ), measured( 'host', 3000, @{$setting} ) )
                )
            ),
            2,
            $setting->[0]
        );
    }
    my @files = map { result_file( measured( 'host', $_ ) ) } 1000, 3000;
    like( report(@files), qr/\Q$files[1]\E +measured +3 us +3.00/, 'the same case in two files' );
    like( report( "old=$files[0]", "a=b=$files[1]" ), qr/^ +a=b +measured +3 us/m, 'labels' );
    like(
        report( result_file( map { measured( 'host', $_ ) } 1000, 3000 ) ),
        qr/host, #2 +measured +3 us/,
        'twice in a file'
    );

    my @machines = map { modelled( 'host', 1000 * length, machine => $_ ) } qw(a bb);
    says(
        report( result_file(@machines) ),
        'host, bb modelled 2 us 2.00',
        'lone backends on two machines are rivals'
    );
    is( scalar( () = tables( result_file( @machines, modelled( 'fpga', 1, machine => 'a' ) ) ) ),
        2, 'unless one has a rival of its own' );
    my @strangers = ( measured( 'host', 1, ranks => 2 ), modelled( 'host', 1, machine => 'a' ) );
    is( scalar( () = tables( result_file(@strangers) ) ), 2, 'machines that share no case' );

    is(
        (
            tables(
                result_file(
                    modelled( 'host', 1, conditions => { memory => 'gpu', detail => 'train' } )
                )
            )
        )[0],
        'allreduce, 1 KiB, 8 ranks, local, float, sum, memory=gpu',
        'an unusual condition is named'
    );

    my @parts = map { result_file( modelled( 'host', $_, ranks => $_ ) ) } 16, 4;
    like( report(@parts), qr/ranks +modelled .*\n +4 +4 ns .*\n +16 +16 ns/, 'parts of a sweep join' );
    my $synced =
      result_file( map { measured( 'host', 1000, conditions => { sync => $_ } ) } qw(clock none) );
    like( report( $synced, '--by', 'sync' ),
        qr/host, sync=none +measured +1 us +no difference/, '--by' );
};

subtest 'imported results compare like figures' => sub {
    my $text = report(
        result_file( measured( 'host', 4000 ), imported( 'osu', 3000, datatype => 'char' ) ) );
    like( $text, qr/rank_mean time/,                         'the figure that both have' );
    like( $text, qr/osu +imported +3 us +1.50 \(untested\)/, 'against the rank mean' );
    says(
        $text,
        'Not alike: datatype is float (measured), char (imported)',
        'the difference is named'
    );
};

subtest 'selecting' => sub {
    my %counts = (
        'bytes=1K'             => 3,
        'size >= 64 KiB'       => 6,
        'bytes=8,1M'           => 6,
        'bytes=1k..1m'         => 9,
        'bytes<1K'             => 3,
        'backend=host:library' => 8,
        'label=HOST,bytes!=8'  => 3,
        'root=none'            => 12,
        'status!=failed'       => 12
    );
    is( scalar( () = rows( $rivals, '--where', $_ ) ), $counts{$_}, $_ ) for sort keys %counts;
    refuses( $_->[1], 'report', $rivals, '--where', $_->[0] )
      for [ 'rnaks=8', q{did you mean 'ranks'} ],
      [ 'collective=alreduce', q{did you mean 'allreduce'} ],
      [ 'ranks=9',   'no result matches' ], [ 'ranks', 'KEY=VALUE' ],
      [ 'bytes>big', 'not a quantity' ];
};

subtest 'break-even and the error of the model' => sub {
    my @results = measured( 'host:ring', 3000 );
    for my $mhz ( 100, 200, 400, 800 ) {
        my @swept = ( set => { 'fpga.clock' => "$mhz MHz" } );
        push @results, modelled( 'host:ring', 3600, @swept ),
          modelled( 'fpga',   1000 + 600_000 / $mhz, @swept ),
          modelled( 'switch', 6000,                  @swept );
    }
    my $text = report( result_file(@results) );
    says(
        $text,
        'fpga (modelled) host:ring (measured) 0.43 to 1.71 pays above about 300 MHz',
        'where 1 us + 600 cycles is 3 us'
    );
    like( $text, qr/the error of a fit/,         'a fit is not called a prediction' );
    like( $text, qr/switch .* pays at no value/, 'a device that never pays' );
    says( $text, 'host:ring (modelled) host:ring (measured) 4 20% +20%', 'the error' );
    $_->{time_ns}{median} = 2400 for grep { $_->{time_ns}{median} == 3600 } @results;
    $text = report( result_file(@results) );
    like(
        $text,
        qr/100 MHz +host:ring \(measured\) +3 us +switch/,
        'a model does not beat its own measurement'
    );
    says( $text, 'host:ring (modelled) 0.34 to 1.37 pays above about 429 MHz', 'a card has to beat it' );
    like( $text, qr/400 MHz +unclear: fpga/, q{and does not win by the model's error} );
};

subtest 'awkward text stays text' => sub {
    my $label = qq{=a"b`c`\n<i>|%_&\\{};};
    my $file  = result_file( modelled( $label, 1000 ), modelled( 'host', 2000 ) );
    is( ( rows($file) )[0]{label}, "'$label", 'CSV' );
    like( report( $file, '--format', 'markdown' ),
        qr/[|] \Q=a"b\`c\` &lt;i&gt;\|%\_&amp;\E/, 'Markdown' );
    like( report( $file, '--format', 'latex' ),
        qr/\Qi\textgreater{}\textbar{}\%\_\&\textbackslash{}\{\}\E/, 'LaTeX' );
    my $page = report( $file, '--format', 'html' );
    like( $page, qr/&lt;i&gt;/, 'HTML' );
    unlike( $page, qr/<i>/, 'also in its figures' );
};

subtest 'the page' => sub {
    succeeds( 'report', $rivals, '-o', scratch('page.html') );
    my $page = read_file( scratch('page.html') );
    like(
        $page,
        qr{2.73 to 3.99.*<nav>.*<h2.*<svg.*<table>.*<details>}s,
        'the answer, the contents, a figure beside its table, and then details'
    );
    is(
        join( q{ }, $page =~ m{href="[#](part-\d+)">([^<]+)}g ),
        join( q{ }, $page =~ m{<h2 id="(.*?)">([^<]+)}g ),
        'the contents lead to the parts'
    );
    like( $page, qr/<svg/, 'figures are inside' );
    unlike( $page, qr/(?:src|href)=["'](?![#])|<script/, 'it needs nothing else' );
    my $run =
      succeeds( { env => { PATH => scratch('none') } }, 'report', $rivals, '--format', 'html' );
    like( $run->{out}, qr/Figures are missing.*median time/s, 'without gnuplot the rest is there' );
};

subtest 'outputs' => sub {
    succeeds( 'report', $rivals, '-o', scratch('table.tex') ) for 1, 2;
    like( read_file( scratch('table.tex') ), qr/\\toprule/, 'the extension gives the format' );
    my ( $before, $other ) = ( read_file($rivals), result_file( modelled( 'host', 1 ) ) );
    symlink $rivals, scratch('link.csv') or die "symlink: $!";
    refuses( 'one of the inputs', 'report', $rivals, '-o', $_, '--force' )
      for $rivals, scratch('link.csv');
    is( read_file($rivals), $before, 'the input is whole' );
    refuses( '--force', 'report', $rivals, '--format', 'text', '-o', $other );
    succeeds( 'report', $rivals, '--format', 'text', '-o', $other, '--force' );
    refuses( q{did you mean 'html'}, 'report', $rivals, '-o', scratch('page.htlm') );
};

subtest 'any number of keys keeps results apart' => sub {
    my %keys = map { ( "key$_" => 1 ) } 100 .. 199;
    my $file = result_file( map { modelled( 'host', $_, set => { %keys, key199 => $_ } ) } 1, 2 );
    my $csv  = succeeds( 'report', $file, qw(--format csv) )->{out};
    like( $csv, qr/,other_keys,.*\n.*:key199=1,.*\n.*:key199=2,/, 'the last ones share a field' );
    is( collbench( 'compare', $file, $file, qw(--fail-above 1%) )->{status}, 0, 'and pair' );
};

subtest 'bad files' => sub {
    my @bad = (
        [ '"ranks" must be a whole number', ranks      => 'many' ],
        [ '"ranks" must be',                ranks      => 0 ],
        [ '"bytes" must be',                bytes      => -1 ],
        [ '"collective" is missing',        collective => undef ],
        [ q{did you mean 'modelled'},       source     => 'modeled' ],
        [ 'holds no figure',                time_ns    => {} ],
        [ '"median" must hold',             time_ns    => { median => -1 } ],
        [ '[LOW, HIGH]',                    time_ns    => { median => 1, ci95 => [ 2, 1 ] } ],
        [ '"samples_ns" must hold',         samples_ns => ['1'] ],
    );
    for my $case (@bad) {
        my ( $message, @keys ) = @{$case};
        refuses( qr/result 2: .*\Q$message\E/,
            'report', result_file( modelled( 'host', 1 ), modelled( 'host', 1, @keys ) ) );
    }
    refuses( 'holds no results',  'report', result_file() );
    refuses( 'not a result file', 'report', result_file( [ format => 'collbench/2' ] ) );
    refuses( qr/:1:\d+: not valid/,
        'report', write_file( scratch(), substr read_file($rivals), 0, 99 ) );
    refuses( 'No such file', 'report', scratch('absent.json') );
};

subtest 'the baseline is the first of its own table' => sub {
    my $file = result_file(
        modelled( 'host:ring', 1 ),
        modelled( 'torus',     2 ),
        map { modelled( $_, 3, collective => 'bcast' ) } qw(host:chain torus)
    );
    like( succeeds( 'report', $file )->{out}, qr/Ratios are to host:chain/, 'not of the file' );
};

subtest 'method and environment' => sub {
    my $machine = { nic => { gap => '50 ns' }, sources => { 'nic.gap' => 'assumed' } };
    my $runs    = [ { sizes => [ 8, 64 ] }, { sync => 'none' } ];
    my $file    = result_file( [ machines => { m => $machine }, settings => { runs => $runs } ],
        modelled( 'host', 1 ) );
    my $text = succeeds( 'report', $file, '--show', 'method,environment' )->{out};
    like( $text, qr/runs.1.sizes +8, 64\n +runs.2.sync +none/, 'a row for each setting of each run' );
    like( $text, qr/m.nic.gap +50 ns \(assumed\)\n\n/,         'a value with its source' );
};

done_testing;
