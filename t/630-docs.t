#!/usr/bin/perl
# The commands that the documentation shows do run, and its links lead somewhere.
# docs/internals.md says which blocks are run.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use File::Basename qw(basename dirname);
use File::Glob     qw(bsd_glob);
use Test::More;

my $commands = 0;

# A directory that looks like the source tree after `make`.
sub workplace {
    my $directory = scratch();
    mkdir $_ or die "$_: $!" for $directory, "$directory/build";
    symlink source_path($_), "$directory/$_" or die "$_: $!" for qw(configs docs);
    symlink dirname( program() ) . "/$_", "$directory/build/$_" or die "$_: $!" for qw(collbench include);
    return $directory;
}

sub run_blocks {
    my ( $page, $text ) = @_;
    my $place = { dir => workplace(), env => { PATH => dirname( program() ) . ":$ENV{PATH}" } };
    while ( $text =~ /^```(\w*) *(\S*)\n(.*?)^```$/msg ) {
        my ( $language, $file, $block ) = ( $1, $2, $3 );
        write_file( "$place->{dir}/$file", $block ) if $file;
        next if $language ne 'console';
        for my $command ( $block =~ s/\\\n\s*//gr =~ /^[\$] (.*)/mg ) {
            my $run = execute( $place, 'sh', '-c', $command );
            is( $run->{status}, 0, "$page: " . $command =~ s/\s*[#].*//r ) or diag $run->{err};
            $commands++;
        }
    }
    return;
}

sub prose {
    my ($text) = @_;
    return $text =~ s/^```.*?^```$//msgr;
}

# A heading's anchor is its text in lower case, without punctuation, and with dashes for spaces.
sub leads_somewhere {
    my ( $from, $link )   = @_;
    my ( $file, $anchor ) = split /[#]/, $link;
    my $target = $file ? dirname($from) . "/$file" : $from;
    return -e $target if !-e $target || !defined $anchor;
    my @headings = prose( read_file($target) ) =~ /^[#]+ (.*)/mg;
    return scalar grep { $anchor eq lc s/[^\w -]//gr =~ tr/ /-/r } @headings;
}

for my $path ( grep { -e } source_path('README.md'), bsd_glob( source_path('docs/*.md') ) ) {
    my ( $page, $text ) = ( basename($path), read_file($path) );
    run_blocks( $page, $text );
    my @links = prose($text) =~ /\]\(([^):]+)\)/g;
    is( join( q{ }, grep { !leads_somewhere( $path, $_ ) } @links ), q{}, "$page: no broken link" );
}
ok( $commands > 0, 'some commands were found' );

done_testing;
