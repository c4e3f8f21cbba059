#!/usr/bin/perl
# The model, beside SimGrid SMPI, LogGOPSim and ASTRA-sim: whole commands on one core, with the data
# check on. Arguments pick sections by name.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Bench      qw(peer timed alternate usage peak_mib one_core heading figure sections);
use Collbench  qw(program scratch write_file read_json);
use File::Basename qw(dirname);
use List::Util qw(max product sum);

sub model {
    my ($options) = @_;
    return ( one_core(), program(), 'run', split q{ }, $options );
}

sub seconds { my @command = @_; return sub { timed(@command)->{seconds} } }

sub alone {
    my ( $label, $options, $most_seconds, $most_mib ) = @_;
    figure( $label, alternate( 3, seconds( model($options) ) ), 's', at_most => $most_seconds );
    figure( '  memory', peak_mib( model($options) ), 'MiB', at_most => $most_mib );
    return;
}

sub barrier { my ($ranks) = @_; return "--machine loggp --collective barrier --backend host:dissemination --ranks $ranks" }

sub loggopsim {
    heading('A dissemination barrier on loggp');
    alone( '65,536 ranks',    barrier(65_536),    0.12, 64 );
    alone( '1,048,576 ranks', barrier(1_048_576), 2,    256 );
    my @tools = map { peer($_) } qw(schedgen txt2bin LogGOPSim);
    return if grep( { $_ } @tools ) < 3;

    # Making its schedule takes longer than simulating it, and is not counted.
    my ( $goal, $binary ) = ( scratch(), scratch() );
    timed( $tools[0], qw(--ptrn dissemination --commsize 65536 --datasize 1 -o), $goal );
    timed( $tools[1], '-i', $goal, '-o', $binary );
    my ( $ours, $theirs ) =
      alternate( 5, seconds( model( barrier(65_536) ) ), seconds( one_core(), $tools[2], '-f', $binary ) );
    figure( q{LogGOPSim's simulation step, 65,536 ranks}, $theirs, 's' );
    figure( '  over ours', $theirs / $ours, 'times', at_least => 10 );
    return;
}

# One allreduce. Its ranks share their buffers, so that SMPI neither holds nor checks the data.
my $ALLREDUCE = <<'C';
#include <mpi.h>
#include <stdlib.h>
int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    const int bytes = atoi(arguments[1]);
    char small[2][8] = {{0}};
    void *in = bytes > 8 ? SMPI_SHARED_MALLOC(bytes) : small[0];
    void *out = bytes > 8 ? SMPI_SHARED_MALLOC(bytes) : small[1];
    MPI_Allreduce(in, out, bytes / 4, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
C

# The fastest settings that we found for it.
my @TUNING = map { "--cfg=$_" } qw(smpi/allreduce:rdb network/model:CM02 network/crosstraffic:0
  smpi/privatization:no smpi/simulate-computation:no smpi/send-is-detached-thresh:0
  contexts/stack-size:32 contexts/guard-size:0);

sub smpi_command {
    my ( $smpirun, $allreduce, $shape, $bytes ) = @_;
    my $nodes    = product( split /x/, $shape );
    my $final    = $nodes - 1;
    my $sides    = join q{,}, reverse split /x/, $shape;
    my $platform = write_file( scratch() . '.xml', <<"XML" );
<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="torus" topology="TORUS" topo_parameters="$sides" prefix="n" suffix=""
           radical="0-$final" speed="1Gf" bw="5GBps" lat="100ns"/>
</platform>
XML
    my $hosts = write_file( scratch(), join q{}, map { "n$_\n" } 0 .. $final );
    return ( one_core(), $smpirun, '-np', $nodes, '-platform', $platform, '-hostfile', $hosts,
        @TUNING, '--log=root.thres:error', $allreduce, $bytes );
}

sub doubling {
    my ( $shape, $bytes ) = @_;
    return '--machine torus-cluster --collective allreduce --backend host:recursive-doubling'
      . " --shape $shape --sizes $bytes";
}

sub simgrid {
    heading('A recursive-doubling allreduce on a torus');
    my ( $smpicc, $smpirun ) = map { scalar peer($_) } qw(smpicc smpirun);
    my $allreduce = scratch();
    timed( $smpicc, '-O2', write_file( scratch('allreduce.c'), $ALLREDUCE ), '-o', $allreduce )
      if $smpicc && $smpirun;
    for my $case ( [ '32x32x16', 8 ], [ '16x16x16', 1_048_576 ] ) {
        my @ours = model( doubling( @{$case} ) );
        my ( $time, $memory ) = ( alternate( 5, seconds(@ours) ), peak_mib(@ours) );
        figure( "$case->[1] B on $case->[0]", $time,   's' );
        figure( '  memory',                   $memory, 'MiB' );
        next if !-e $allreduce;
        my $its = usage( smpi_command( $smpirun, $allreduce, @{$case} ) );
        figure( '  SMPI', $its->{seconds}, 's' );
        figure( '  its time over ours',   $its->{seconds} / $time, 'times', at_least => 50 );
        figure( '  its memory over ours', $its->{mib} / $memory,   'times', at_least => 10 );
    }
    return;
}

sub full_scale {
    heading('The whole K computer, 48x54x32');
    my $allreduce = '--machine k-computer --collective allreduce --backend';
    alone( 'recursive doubling, 8 B', "$allreduce host:recursive-doubling --sizes 8", 1, 200 );
    alone( "trinaryx3, $_", "$allreduce torus:trinaryx3 --sizes $_", 5, 512 ) for qw(3M 1G);
    return;
}

sub devices {
    heading('A 1 MiB burst allreduce on 4,096 hosts');
    my $burst = '--machine fat-tree-cluster --collective allreduce --backend switch:burst'
      . ' --ranks 4096 --sizes 1M';
    figure( 'as trains', alternate( 5, seconds( model($burst) ) ), 's', at_most => 0.2 );
    my $results = scratch();
    for my $case ( [ 'that', $burst ], [ 'recursive doubling on 8x8x8', doubling( '8x8x8', '1M' ) ] ) {
        my @command = ( model("$case->[1] --detail packet --check off --force -o"), $results );
        my ($time) = alternate( 3, seconds(@command) );
        figure( "packet-hops a second, $case->[0]",
            read_json($results)->{results}[0]{model}{packet_hops} / $time / 1e6, 'M', at_least => 5 );
    }
    return;
}

sub cpu_seconds { my @command = @_; return sub { timed(@command)->{cpu_seconds} } }

# Protocol buffers, in which ASTRA-sim takes its workload: a number, and a field of either kind.
sub varint {
    my ($number) = @_;
    return $number < 128 ? chr $number : chr( $number % 128 + 128 ) . varint( $number >> 7 );
}
sub whole  { my ( $field, $number ) = @_; return varint( 8 * $field ) . varint($number) }
sub nested { my ( $field, $bytes )  = @_; return varint( 8 * $field + 2 ) . delimited($bytes) }
sub delimited { my ($bytes) = @_; return varint( length $bytes ) . $bytes }

# A Chakra trace of one collective of 1 GiB.
sub chakra_trace {
    my ($collective) = @_;
    my %type         = ( allreduce => 0, alltoall => 6 );
    my @attributes   = (
        nested( 1, 'is_cpu_op' ) . whole( 27, 0 ),
        nested( 1, 'comm_type' ) . whole( 9,  $type{$collective} ),
        nested( 1, 'comm_size' ) . whole( 9,  2**30 )
    );
    return delimited( nested( 1, '0.0.4' ) )
      . delimited( join q{}, nested( 2, $collective ), whole( 3, 7 ), map { nested( 10, $_ ) } @attributes );
}

sub astra_command {
    my ( $program, $shape, $collective, $algorithm ) = @_;
    my @sides = split /x/, $shape;
    my $each  = sub { my ($value) = @_; return '[' . join( ', ', ($value) x @sides ) . ']' };
    my $stem  = scratch();
    write_file( "$stem.$_.et", chakra_trace($collective) ) for 0 .. product(@sides) - 1;
    my $algorithms = join q{},
      map { qq("$_-implementation": ) . $each->(qq("$algorithm")) . q{,} }
      qw(all-reduce all-gather reduce-scatter all-to-all);
    my %configuration = (
        'system' => write_file( "$stem-system.json", <<"JSON" ),
{"scheduling-policy": "LIFO", "endpoint-delay": 1, "active-chunks-per-dimension": 1, $algorithms
 "preferred-dataset-splits": 1, "collective-optimization": "localBWAware", "local-mem-bw": 1000000000}
JSON
        'network' => write_file( "$stem.yml", sprintf "topology: %s\nnpus_count: [%s]\nbandwidth: %s\nlatency: %s\n",
            $each->('Ring'), join( ', ', @sides ), $each->(50), $each->(500) ),
        'remote-memory' => write_file( "$stem-memory.json", '{"memory-type": "NO_MEMORY_EXPANSION"}' ),
        'workload'      => $stem,
    );

    # It writes a log where it is started, and keeps each rank's trace open.
    return ( 'env', '--chdir', dirname($stem), qw(prlimit --nofile=8192), one_core(), $program,
        map { "--$_-configuration=$configuration{$_}" } sort keys %configuration );
}

# Links of 50 GiB/s with 500 ns a hop, and no other costs.
my $BARE_LINKS = <<'JSON';
{"format": "collbench-machine/1", "name": "bare-links", "nic": {"engines": 6},
 "host": {"overhead": 0, "reduce_rate": "inf", "copy_rate": "inf", "eager_limit": "1T"},
 "network": {"topology": "torus", "bandwidth": "50GiB/s", "latency": 0, "hop_latency": "500ns"}}
JSON

sub astra_sim {
    heading('1 GiB on rings of bare links, in CPU time');
    my %program = map { $_ => scalar peer("AstraSim_Analytical_Congestion_$_") } qw(Aware Unaware);
    my $machine = write_file( scratch() . '.json', $BARE_LINKS );
    for my $case (
        [qw(512 allreduce host:ring 1G ring)],  [qw(512 allreduce host:rabenseifner 1G halvingDoubling)],
        [qw(2048 allreduce host:ring 1G ring)], [qw(16x16x16 allreduce torus:bucket 1G ring)],
        [qw(128 alltoall host:linear 8M direct)], [qw(512 alltoall host:pairwise 2M ring)]
      )
    {
        my ( $shape, $collective, $backend, $size, $algorithm ) = @{$case};
        my @ours = model("--machine $machine --shape $shape --collective $collective --backend $backend --sizes $size");

        # CPU time comes in hundredths of a second, so it is taken over several runs.
        my $time   = sum( map { cpu_seconds(@ours)->() } 1 .. 5 ) / 5;
        my $memory = peak_mib(@ours);
        figure( "$collective with $backend on $shape", $time, 's' );
        my $program = $program{ $shape =~ /x/ ? 'Unaware' : 'Aware' } or next;
        my $its     = usage( astra_command( $program, $shape, $collective, $algorithm ) );
        figure( '  ASTRA-sim', $its->{cpu_seconds}, 's' );
        figure( '  its time over ours', $its->{cpu_seconds} / $time, 'times', at_least => 10 );
        figure( '  our memory', $memory, 'MiB', at_most => int max( 16, $its->{mib} / 10 ) );
    }
    return;
}

sub within {
    my (@rows) = @_;
    while ( my ( $options, $most_seconds ) = splice @rows, 0, 2 ) {
        figure( $options, cpu_seconds( model("--machine $options") )->(), 's', at_most => $most_seconds );
    }
    return;
}

sub many_rounds {
    heading('Ranks x ranks messages, in CPU time');
    for my $machine (qw(loggp fat-tree-cluster torus-cluster)) {
        within(
            "$machine --ranks 8192 --collective allreduce --backend host:ring --sizes 1M"   => 1,
            "$machine --ranks 8192 --collective alltoall --backend host:pairwise --sizes 8" => 1
        );
    }
    within( 'k-computer --collective allreduce --backend host:ring --sizes 1M' => 10 );
    return;
}

sub sweeps {
    heading('Default sweeps, in CPU time');
    within(
        'torus-cluster'                                    => 1,
        'fat-tree-cluster --ranks 4096 --backend host:all' => 20,
        'torus-cluster --noise 1ms:25us'                   => 15,
        'k-computer'                                       => 30
    );
    return;
}

sections(
    loggopsim => \&loggopsim,
    simgrid   => \&simgrid,
    scale     => \&full_scale,
    devices   => \&devices,
    astra     => \&astra_sim,
    rounds    => \&many_rounds,
    sweeps    => \&sweeps
);
