#!/usr/bin/perl

# Files that release 0.1.0 wrote open whole, for ever. Only the names of their host were changed.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";

use Collbench;
use JSON::PP;
use Results qw(csv_rows);
use Test::More;

sub old  { my ($name)    = @_; return source_path("t/fixtures/0.1.0/$name") }
sub rows { my @arguments = @_; return csv_rows( succeeds( @arguments, qw(--format csv) )->{out} ) }

# What a file holds, read without the program.
sub held {
    my ($name) = @_;
    return @{ read_json( old($name) )->{results} } if $name !~ /journal/;
    my ( undef, @lines ) = split /\n/, read_file( old($name) );
    return map { decode_json($_) } @lines;
}

sub case_of { my ($result) = @_; return join q{ }, @{$result}{qw(collective label source ranks bytes status)} }

# What `auto` picks, and what a card saves, may change from one release to the next.
sub timed {
    my @results = @_;
    return [ map { join q{ }, case_of($_), $_->{label} =~ /\Ahost:/ ? $_->{time_ns}{median} // () : () } @results ];
}

# A word of its report, and nodes/ranks a node/pair/between nodes of each result.
my %FILES = (
    'measured.json'       => [ qr/host:auto +measured +42.1 us/, ('2/2//') x 2, ('2/2/0 and 1/false') x 2 ],
    'modelled.json'       => [ qr/pays below about 2.67/,        ('8/1//') x 4, ('2/4//') x 4 ],
    'imported.json'       => [ qr/out-of-mem/, ('///') x 8 ],
    'incomplete.json'     => [ qr/is incomplete.* 8 +21.5 us/s, '4/1//', '8/1//' ],
    'killed.json.journal' => [ qr/is incomplete.* 8 +21.5 us/s, '4/1//', '8/1//' ],
);
my @FIGURES = qw(median min mean p99 max rank_mean);

sub opens_whole {
    my ($name) = @_;
    my ( $words, @placements ) = @{ $FILES{$name} };
    my @held = held($name);
    my @rows = rows( 'report', old($name) );
    is_deeply(
        [ map { [ case_of($_), @{$_}{ map { "${_}_ns" } @FIGURES } ] } @rows ],
        [ map { [ case_of($_), map { $_ // q{} } @{ $_->{time_ns} // {} }{@FIGURES} ] } @held ],
        'report has every result, with its times'
    );
    is_deeply( [ map { join q{/}, @{$_}{qw(nodes ranks_per_node pair between_nodes)} } @rows ],
        \@placements, 'and where its ranks were' );
    like( succeeds( 'report', old($name) )->{out}, $words, 'its tables' );

    succeeds( 'plot', old($name), '-o', scratch("$name.svg") );
    like( read_file( scratch("$name.svg") ), qr/\A(?=.*$held[-1]{source}).*\Q$held[-1]{label}/s, 'its figure' );

    is_deeply(
        [ sort map { "@{$_}{qw(new_status ratio)}" } rows( 'compare', old($name), old($name) ) ],
        [ sort map { $_->{status} eq 'ok' ? 'ok 1' : "$_->{status} " } @held ],
        'compare pairs every result with itself'
    );
    return;
}
subtest $_ => \&opens_whole, $_ for sort keys %FILES;

my $COLUMNS =
    'collective,backend,algorithm,options,label,machine,source,ranks,shape,bytes,datatype,op,root,'
  . 'sync,buffers,mode,status,reason,check,median_ns,ci95_low_ns,ci95_high_ns,min_ns,mean_ns,p99_ns,max_ns,'
  . 'rank_mean_ns,samples,overlap,stopped,extrapolated,host_cpu_ns,baseline,ratio_of,ratio,ratio_low,ratio_high,'
  . 'verdict,file';
like( succeeds( 'report', old('measured.json'), qw(--format csv) )->{out}, qr/\A$COLUMNS\b/, 'CSV keeps its columns' );

subtest 'run FILE' => sub {
    is_deeply( timed( results( old($_) ) ), timed( held('modelled.json') ), "$_ gives the times that it gave" )
      for qw(modelled.json experiment.json);
    is_deeply( timed( results( old($_), '--ranks', '4,8' ) ), timed( held($_) ), "so does $_" )
      for qw(incomplete.json killed.json.journal);
    is_deeply(
        [ map { case_of($_) } results( old('measured.json') ) ],
        [ map { case_of($_) } held('measured.json') ],
        'a measurement is repeated'
    );

    succeeds( 'run', old('modelled.json'), '-o', scratch('again.json') );
    my $text = succeeds( 'compare', old('modelled.json'), scratch('again.json'), qw(--where backend=host --fail-above 1%) )->{out};
    unlike( $text, qr/Not alike: (?!options|algorithm)|Only in/, 'an old file is a baseline for a new one' );
};

subtest 'run --machine FILE' => sub {
    my @results = results( '--machine', old('calibrated.json'),
        qw(--collective bcast --backend host:binomial --sizes 64K --ranks), '8,16' );
    is_deeply( [ map { int $_->{time_ns}{median} } @results ], [ 1_195_912, 1_594_549 ], 'the times of 0.1.0' );
    is_deeply( [ map { $_->{model}{extrapolated} ? 'outside' : 'inside' } @results ], [qw(inside outside)], 'and its range' );
};

done_testing;
