#!/usr/bin/perl

# Nodes, ranks a node and pingpong's pair, in all that reads results.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";

use Collbench;
use JSON::PP;
use Results qw(modelled measured imported result_file csv_rows report rows);
use Test::More;

sub words { my ($text) = @_; return $text =~ s/\s+/ /gr }

sub titles {
    my @arguments = @_;
    return [ map { s/, local.*//r } report( @arguments, '--show', 'times' ) =~ /^(.*): \w+ time$/mg ];
}

sub on { my ( $nodes, $each ) = @_; return ( nodes => $nodes, ranks_per_node => $each, ranks => $nodes * $each ) }

sub placements {
    my @results = @_;
    return [ map { join q{/}, @{$_}{qw(nodes ranks_per_node pair between_nodes)} } rows( result_file(@results) ) ];
}

my $packed = result_file( measured( 'host', 1000, on( 1, 8 ) ) );
my $spread = result_file( measured( 'host', 3000, on( 4, 2 ) ) );
my @TITLES = map { "allreduce, 1 KiB, 8 ranks, $_" } '1 node, 8 ranks a node', '4 nodes, 2 ranks a node';

subtest 'runs on other nodes are not plain rivals' => sub {
    is_deeply( titles( $packed, $spread ), \@TITLES, 'each has its table' );
    is_deeply(
        titles( result_file( map { ( measured( 'host', 1, on( 1, $_ ) ), measured( 'host', 1, on( 2, $_ / 2 ) ) ) } 2, 4, 8 ) ),
        [ 'allreduce, 1 KiB, 1 node', 'allreduce, 1 KiB, 2 nodes' ],
        'jobs that grow on the same nodes'
    );
    is_deeply(
        titles( result_file( map { ( measured( 'host', 1, on( $_, 1 ) ), measured( 'host', 1, on( $_ / 2, 2 ) ) ) } 2, 4, 8 ) ),
        [ 'allreduce, 1 KiB, 1 rank a node', 'allreduce, 1 KiB, 2 ranks a node' ],
        'or by nodes'
    );
    my $ring = result_file( measured( 'host:ring', 3000, on( 4, 2 ) ) );
    is_deeply( titles( $packed, $ring ), \@TITLES, 'also under another label' );
    my $note = 'Not alike: nodes is 1 (a, measured), 4 (b, measured); ranks_per_node is 8 (a, measured), 2 (b,';
    like(
        words( report( "a=$packed", "b=$spread" ) ), qr/\Q$note\E/,
        'labelled files say how they differ'
    );
    like( report( "a=$packed", "b=$spread", '--format', 'html' ), qr/<svg.*Not alike: nodes.*<\/svg>/s, 'and so do figures' );
    my $scaled = result_file( map { ( measured( 'host', 1, on( 1, $_ ) ), modelled( 'host', 1, on( $_, 1 ) ) ) } 2, 4, 8 );
    like( words( report($scaled) ), qr/Not alike: nodes is 1 \(measured\), 2 to 8 \(modelled\)/, 'a model beside a measurement' );
    like(
        report( result_file( measured( 'host', 1, on( 1, 8 ) ), imported( 'imb', 1, on( 8, 1 ) ) ) ),
        qr/Not alike: nodes is 1 \(measured\), 8 \(imported\)/,
        'a log beside a measurement'
    );
    my $unknown = result_file( imported( 'osu', 1 ) );
    is_deeply( titles( $packed, $unknown ), ['allreduce, 1 KiB, 8 ranks'], 'a title claims nothing of a log that does not tell' );
};

subtest 'what follows from the case splits no table' => sub {
    is_deeply(
        titles( result_file( map { modelled( 'host', $_, on( $_, 4 ) ) } 2, 4, 8 ) ),
        ['allreduce, 1 KiB, 4 ranks a node'],
        'a job that grows'
    );
    is_deeply(
        titles( result_file( map { modelled( 'host', 1, on( @{$_} ) ) } [ 1, 2 ], [ 1, 4 ], [ 2, 4 ] ) ),
        ['allreduce, 1 KiB, 1 to 2 nodes, 2 to 4 ranks a node'],
        'and first fills a node'
    );
    my @swept = map { modelled( 'host', $_, on( 8 / $_, $_ ), set => { 'host.ranks_per_node' => $_ } ) } 1, 2, 4;
    is( scalar @{ titles( result_file(@swept) ) }, 1, 'a sweep of the machine' );
    my $lacking = result_file( measured( 'host', 1, on( 1, 8 ) ), measured( 'fpga', 1, status => 'unsupported' ) );
    is_deeply( titles( $lacking, $spread ), \@TITLES, 'a case that did not run' );
};

subtest '--by, --where, --axis and CSV' => sub {
    my $by = report( $packed, $spread, qw(--by nodes) );
    like( $by, qr/host, 4 nodes +measured +3 us +3.00/, '--by nodes' );
    unlike( $by, qr/Not alike/, 'which needs no note' );
    like( report( $packed, $spread, qw(--by ranks_per_node) ), qr/host, 8 ranks a node +measured +1 us +0.33/, '--by ranks_per_node' );
    like( report( $packed, $spread, qw(--axis nodes) ), qr/nodes +measured.*\n +1 +1 us.*\n +4 +3 us/, '--axis' );
    is_deeply( [ map { $_->{median_ns} } rows( $packed, $spread, '--where', $_ ) ], [3000], $_ )
      for 'nodes=4', 'nodes>1', 'ranks_per_node=1..2';
    refuses( 'not a quantity', 'report', $packed, qw(--where nodes=many) );
    my $columns = ',file,nodes,ranks_per_node,pair,between_nodes,';
    like( report( $packed, qw(--format csv) ), qr/$columns.*\n.*json,1,8,,,/, 'CSV' );
    refuses( '"nodes" must be a whole number', 'report', result_file( measured( 'host', 1, nodes => 0 ) ) );
};

subtest 'compare' => sub {
    like( succeeds( 'compare', $packed, $spread )->{out}, qr/Not alike: nodes was 1 and is 4/, 'names the change' );
    like( succeeds( 'compare', $spread, $spread )->{out}, qr/^allreduce, local, 4 nodes, 2 ranks a node, host/m, 'and what is shared' );
    my @both = ( modelled( 'host', 1000, on( 1, 8 ) ), modelled( 'host', 3000, on( 4, 2 ) ) );
    my @rows = csv_rows( succeeds( 'compare', result_file(@both), result_file( reverse @both ), qw(--format csv) )->{out} );
    is_deeply( [ sort map { "$_->{nodes} $_->{ratio}" } @rows ], [ '1 1', '4 1' ], 'pairs like with like' );
    my $file = result_file( map { ( $_, { %{$_}, bytes => 8 } ) } @both );
    is_deeply( [ succeeds( 'compare', $file, $file )->{out} =~ /^allreduce, local, (.*) a node/mg ],
        [ '1 node, 8 ranks', '4 nodes, 2 ranks' ], 'in a table for each' );
};

subtest 'pingpong' => sub {
    my @pingpong = ( collective => 'pingpong', root => 0 );
    my @results  = (
        measured( 'host', 300,  @pingpong, on( 1, 4 ), pair => [ 0, 1 ], between_nodes => JSON::PP::false ),
        measured( 'host', 2000, @pingpong, on( 2, 4 ), pair => [ 0, 4 ], between_nodes => JSON::PP::true )
    );
    is_deeply(
        titles( result_file(@results) ),
        [   'pingpong, 1 KiB, 4 ranks, 1 node, 4 ranks a node, ranks 0 and 1, within a node',
            'pingpong, 1 KiB, 8 ranks, 2 nodes, 4 ranks a node, ranks 0 and 4, between nodes'
        ],
        'titles'
    );
    $results[0] = { %{ $results[0] }, on( 1, 8 ) };
    is( scalar @{ titles( result_file(@results), qw(--by nodes) ) }, 1, '--by joins them' );
    refuses( '[RANK, RANK]', 'report', result_file( measured( 'host', 1, pair => $_ ) ) ) for [1], [ 'a', 'b' ], '0,1';
    is_deeply( placements(@results), [ '1/8/0 and 1/false', '2/4/0 and 4/true' ], 'CSV' );
    is( scalar( () = rows( result_file(@results), '--where', $_ ) ), 1, $_ ) for 'between_nodes=true', 'pair=0 and 4';
};

subtest 'what 0.1.0 recorded instead' => sub {
    my $hosts = [ environment => { hosts => [ { ranks => 3 }, { ranks => 5 } ] } ];
    for my $row (
        [ 'block',  4, 0, '2/4/0 and 1/false' ],
        [ 'block',  4, 7, '2/4/7 and 0/true' ],
        [ 'cyclic', 4, 0, '2/4/0 and 1/true' ],
        [ 'uneven', 3, 0, '2/5/0 and 1/' ]
      )
    {
        my ( $order, $first, $root, $expected ) = @{$row};
        my $measurement = { nodes => 2, ranks_per_node => $first, placement => $order };
        is_deeply( placements( $hosts, measured( 'host', 1, collective => 'pingpong', root => $root, measurement => $measurement ) ),
            [$expected], "measured, $order" );
    }
    my $machines = [ machines => { local => { host => { ranks_per_node => 6 } } } ];
    is_deeply(
        placements(
            $machines,
            map { modelled( 'host', 1, collective => 'pingpong', set => $_ ) } {},
            { 'network.placement' => 'cyclic' },
            map { { 'host.ranks_per_node' => $_ } } 1, 16
        ),
        [ '2/6/0 and 1/false', '2/4/0 and 1/true', '8/1/0 and 1/true', '1/8/0 and 1/false' ],
        'modelled'
    );
};

done_testing;
