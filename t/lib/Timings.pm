package Timings;

# The timings of real machines in configs/: fitting machines to them, and holding those against them.

use strict;
use warnings;

use Bench qw(median);
use Carp qw(croak);
use Collbench;
use Exporter   qw(import);
use List::Util qw(min product);

our @EXPORT_OK = qw(machines timings is_quick fit predict median_error within_range winners);

# `large` is the least node count of the jobs that one fit leaves out, to predict them.
my %MACHINES = (
    fugaku       => { large => 512, folder    => 'fugaku', timings => 'timings', start => 'start' },
    leonardo     => { large => 256, slow_jobs => [ 128, 200, 254 ], also_slow => 256 },
    lumi         => { large => 100 },
    marenostrum5 => { large => 64 },
);

sub machines { my @names = sort keys %MACHINES; return @names }

sub _path {
    my ( $name, $role, $suffix ) = @_;
    my $machine = $MACHINES{$name};
    return source_path( join q{/}, 'configs', $machine->{folder} // 'clusters', ( $machine->{$role} // $name ) . $suffix );
}

# A machine's rows, without the jobs whose latency is unexplained.
sub timings {
    my ($name) = @_;
    my ( $head, @lines ) = split /\n/x, read_file( _path( $name, 'timings', '.csv' ) );
    my %slow = map { $_ => 1 } @{ $MACHINES{$name}{slow_jobs} // [] };
    my @rows;
    for my $line (@lines) {
        my %row = ( head => $head, line => $line );
        @row{ split /,/x, $head } = split /,/x, $line;
        $row{nodes} //= product( split /x/x, $row{shape} );
        $row{ranks} //= $row{nodes};
        $row{vector} = $row{bytes} * ( $row{collective} =~ /\A(?:allgather|alltoall|reduce-scatter)\z/x ? $row{ranks} : 1 );
        $row{large} = $row{nodes} >= $MACHINES{$name}{large};
        $row{slow}  = $row{nodes} == ( $MACHINES{$name}{also_slow} // 0 );
        $row{spec}  = join q{:}, grep { length } @row{qw(backend algorithm options)}, $row{segment} ? "segment=$row{segment}" : ();
        push @rows, \%row if !$slow{ $row{nodes} };
    }
    return @rows;
}

sub _has_many_rounds { my ($row) = @_; return $row->{algorithm} =~ /ring|pairwise|linear|scatter/x }

# Whether a row takes the model only milliseconds.
sub is_quick {
    my ($row) = @_;
    return $row->{ranks} <= ( _has_many_rounds($row) ? 32 : 512 );
}

sub _run {
    my @arguments = @_;
    my $run       = collbench( { timeout => 1800 }, @arguments );
    $run->{status} == 0 or croak "@arguments: $run->{err}";
    return;
}

# Jobs that fill a node's cores scatter too widely to say anything about the others. Those that have the
# latency of the slow jobs say something only where it is a small part of the time.
sub _is_telling {
    my ($row) = @_;
    return 0 if $row->{ranks} > 4 * $row->{nodes};
    return !$row->{slow} || ( $row->{vector} >= 2**20 && !_has_many_rounds($row) );
}

# Fits the values that the machine's start lacks to these rows, and returns the new file.
sub fit {
    my ( $name, @given ) = @_;
    my @rows = grep { _is_telling($_) } @given;
    my ( $results, $fitted ) = ( scratch(), scratch() . '.json' );
    my $csv = write_file( scratch() . '.csv', join "\n", $rows[0]{head}, ( map { $_->{line} } @rows ), q{} );
    _run( 'import', $csv, qw(--datatype int32 -o), $results );
    my $start = _path( $name, 'start', '.json' );
    my $given = join q{,}, sort keys %{ read_json($start)->{sources} };
    _run( 'calibrate', $results, '--machine', $start, '--name', $name, '--keep', $given, '-o', $fitted );
    return $fitted;
}

# Copies of the rows, with `predicted_us` and `range_us` from a machine.
sub predict {
    my ( $machine, @rows ) = @_;
    my ( %number, @runs );
    my $case = sub { join q{ }, @{ $_[0] }{qw(collective spec nodes ranks bytes)} };
    for my $row (@rows) {
        next if defined $number{ $case->($row) };
        $number{ $case->($row) } = @runs;
        push @runs,
          {
            collective => $row->{collective},
            backend    => $row->{spec},
            sizes      => $row->{bytes},
            set        => [ 'host.ranks_per_node=' . $row->{ranks} / $row->{nodes} ],
            $row->{shape} ? ( shape => $row->{shape} ) : ( ranks => $row->{ranks} )
          };
    }
    my $path = scratch();
    _run( 'run', write_json( scratch(), { runs => \@runs } ), '--machine', $machine, qw(--datatype int32 --check off -o), $path );
    my @results = @{ read_json($path)->{results} };
    @results == @runs or croak 'not one result for each case';
    return map { _with_result( $_, $results[ $number{ $case->($_) } ] ) } @rows;
}

sub _with_result {
    my ( $row, $result ) = @_;
    my $time_ns = $result->{time_ns}{median} // croak "$row->{line}: $result->{reason}";
    return { %{$row}, predicted_us => $time_ns / 1e3, range_us => [ map { $_ / 1e3 } @{ $result->{model}{range_ns} } ] };
}

sub median_error {
    my @rows = @_;
    return median( map { abs $_->{predicted_us} / $_->{median_us} - 1 } @rows );
}

# The share of the times that lie in their ranges, and the median range's high end over its low.
sub within_range {
    my @rows   = @_;
    my $within = grep { $_->{range_us}[0] <= $_->{median_us} && $_->{median_us} <= $_->{range_us}[1] } @rows;
    return ( $within / @rows, median( map { $_->{range_us}[1] / $_->{range_us}[0] } @rows ) );
}

# Among the cases for which one job timed several algorithms: in how many the predicted winner is
# within 10% of the true best, and how many there are.
sub winners {
    my @rows = @_;
    my %contests;
    for my $row (@rows) {
        my $times = $contests{"@{$row}{qw(run collective ranks bytes)}"} //= {};
        my $known = $times->{ $row->{spec} };
        $times->{ $row->{spec} } = $row if !$known || $row->{median_us} < $known->{median_us};
    }
    my ( $good, $count ) = ( 0, 0 );
    for my $contest ( grep { keys %{$_} > 1 } values %contests ) {
        my ($winner) = sort { $a->{predicted_us} <=> $b->{predicted_us} || $a->{spec} cmp $b->{spec} } values %{$contest};
        $good += $winner->{median_us} <= 1.1 * min( map { $_->{median_us} } values %{$contest} );
        $count++;
    }
    return ( $good, $count );
}

1;
