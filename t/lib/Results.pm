package Results;

# Result files with chosen times, for testing what reads them.

use strict;
use warnings;

use Exporter qw(import);
use JSON::PP;

use Collbench;

our @EXPORT_OK = qw(modelled measured imported result_file csv_rows report rows script);

sub _result {
    my ( $source, $label, %more ) = @_;
    my ( $backend, $algorithm ) = split /:/, $label =~ s/[#]\d+\z//r;
    return {
        collective => 'allreduce',
        backend    => $backend,
        algorithm  => $algorithm // 'tree',
        label      => $label,
        machine    => 'local',
        source     => $source,
        ranks      => 8,
        bytes      => 1024,
        datatype   => 'float',
        op         => 'sum',
        status     => 'ok',
        check      => 'full',
        %more
    };
}

# Each takes a label, a time in ns, and keys to add or replace.
sub modelled {
    my ( $label, $ns, %more ) = @_;
    my %time = ( ci95 => [ $ns, $ns ], map { $_ => $ns } qw(median min mean p99 max rank_mean) );
    return _result( 'modelled', $label, time_ns => \%time, samples_ns => [$ns], %more );
}

# Its interval reaches 2% either side, or the share given as `spread`.
sub measured {
    my ( $label, $ns, %more ) = @_;
    my $spread  = delete $more{spread} // 0.02;
    my @samples = map { int( $ns * ( 1 + $spread * $_ / 5 ) ) } -10 .. 10;
    my %time    = (
        median    => $ns,
        ci95      => [ $ns * ( 1 - $spread ), $ns * ( 1 + $spread ) ],
        min       => $samples[0],
        max       => $samples[-1],
        rank_mean => $ns / 2
    );
    return _result( 'measured', $label, time_ns => \%time, samples_ns => \@samples, %more );
}

sub imported {
    my ( $label, $ns, %more ) = @_;
    my @known = ( backend => 'host', algorithm => 'library', time_ns => { rank_mean => $ns } );
    return _result( 'imported', $label, @known, %more );
}

# Writes results to a fresh file and returns its path. A leading array holds keys of the document.
sub result_file {
    my @results = @_;
    my @keys    = ref $results[0] eq 'ARRAY' ? @{ shift @results } : ();
    return write_json( scratch() . '.json',
        { format => 'collbench/1', complete => JSON::PP::true, results => \@results, @keys } );
}

# The rows of CSV text, as hashes by column name.
sub csv_rows {
    my ($text) = @_;
    my @rows = ( [] );
    while ( $text =~ /\G(?:"((?:[^"]|"")*)"|([^,"\n]*))([,\n])/g ) {
        my ( $quoted, $plain, $end ) = ( $1, $2, $3 );
        push @{ $rows[-1] }, $plain // $quoted =~ s/""/"/gr;
        push @rows,          [] if $end eq "\n";
    }
    my ( $names, @cells ) = @rows[ 0 .. $#rows - 1 ];
    my @named;
    for my $row (@cells) {
        push @named, { map { $names->[$_] => $row->[$_] } keys @{$names} };
    }
    return @named;
}

# Each is one test, that the command succeeds. They return a report, its rows, and a plot's script.
sub report { my @arguments = @_; return succeeds( 'report', @arguments )->{out} }
sub rows   { my @arguments = @_; return csv_rows( report( @arguments, '--format', 'csv' ) ) }

sub script {
    my @arguments = @_;
    succeeds( 'plot', @arguments, '--keep', '-o', scratch('kept.svg') );
    return read_file( scratch('kept.svg.gp') );
}

1;
