#!/usr/bin/perl
# tune, with the MPI library at hand: it runs what the rules say, and gives right results under them.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use Measuring qw(shared_library);
use Results   qw(measured result_file);
use Test::More;

my @RANKS = ( 2, 3, 4 );
my %NAPS  = ( LD_PRELOAD => shared_library( 't/fixtures/measure/naps.c', '-lrt' ) );

# One case, in which `algorithm` takes half the default's time.
sub win {
    my ( $algorithm, @case ) = @_;
    return measured( 'host:library', 1e6, ranks => 2, @case ),
      measured( "host:library:force=$algorithm", 5e5, ranks => 2, @case, options => { force => $algorithm } );
}

my $listing = scratch();
collbench( { env => \%NAPS }, qw(run --backend host:library:force=all --iterations 1 --check off --sizes 64 -o), $listing,
    '--ranks', join( q{,}, @RANKS ), '--collective', 'barrier,bcast,allreduce,reduce,allgather,alltoall,reduce-scatter' );
my $offered  = read_json($listing);
my $open_mpi = $offered->{environment}{mpi} =~ /Open MPI/;
my $asked    = collbench( 'tune', result_file( win('recursive_doubling') ), qw(--for mpich -o), scratch() );
my @for      = $open_mpi ? qw(--for openmpi) : ( qw(--for mpich --base), $asked->{err} =~ m{[(](/.*)[)]} );

# The variables that load the rules for these results.
sub tuned {
    my (@results) = @_;
    my $run = collbench( 'tune', result_file(@results), @for, '-o', scratch() );
    return { $run->{out} =~ /export (\w+)='?([^'\n]*)/g };
}

# The wrapper need not tell the loader where its library is.
my @wrapper = split q{ }, $ENV{MPICC} // 'mpicc';
my @paths   = map {"-Wl,-rpath,$_"} execute( @wrapper, '-show' )->{out} =~ /(?:\A|\s)-L(\S+)/g;
my $program = scratch('collectives');
is( execute( @wrapper, source_path('t/fixtures/collectives.c'), @paths, '-o', $program )->{status},
    0, 'an MPI program compiles' );

sub output {
    my ( $env, $ranks, @counts ) = @_;
    my @launch = ( mpiexec(), $open_mpi ? '--oversubscribe' : (), '-n', $ranks );
    my $run    = execute( { env => { %NAPS, %{$env} } }, @launch, $program, @counts );
    return $run->{status} == 0 ? $run->{out} : "status $run->{status}: $run->{err}";
}

subtest 'a rule changes its own cases, and no others' => sub {
    my %algorithms = (
        allreduce => { whole => 'recursive_doubling', split => $open_mpi ? 'rabenseifner' : 'reduce_scatter_allgather' },
        reduce    => $open_mpi ? { whole => 'linear', split => 'rabenseifner' }
                               : { whole => 'binomial', split => 'reduce_scatter_gather' },
    );
    my @counts  = ( 16, 128, 4096 );
    my $default = output( {}, 2, @counts );
    like( $default, qr/\Aright\n(?:\d+: allreduce \w+, reduce \w+\n){3}\z/, 'by default' );

    # Libraries differ in their defaults, so each rule asks for the kind that this one did not take.
    my ( $wanted, @results ) = ($default);
    for ( [ allreduce => 16 ], [ allreduce => 4096 ], [ reduce => 128 ] ) {
        my ( $collective, $count ) = @{$_};
        $wanted =~ s/^$count:.*?\b$collective \K(\w+)/$1 eq 'whole' ? 'split' : 'whole'/me;
        my ($kind) = $wanted =~ /^$count:.*?\b$collective (\w+)/m;
        push @results, win( $algorithms{$collective}{$kind}, collective => $collective, bytes => 4 * $count );
    }
    my $loaded = tuned( @results, measured( 'host:library', 1e6, ranks => 2, bytes => 512 ) );
    is( output( $loaded, 2, @counts ), $wanted,                  'tuned' );
    is( output( $loaded, 3, @counts ), output( {}, 3, @counts ), 'at another rank count' );
};

subtest 'whichever algorithms win, a program gets right results' => sub {
    my ( %taken, @turns );
    for my $case ( grep { $_->{status} eq 'ok' } @{ $offered->{results} } ) {
        push @{ $turns[ $taken{"@{$case}{qw(collective ranks)}"}++ ] }, $case;
    }
    for my $turn (@turns) {
        my ( @results, %names );
        for my $case ( @{$turn} ) {
            my ( $name, $algorithm ) = ( $case->{collective}, $case->{options}{force} );
            $names{"$name $algorithm"} = 1;
            push @results, map { win( $algorithm, collective => $name, ranks => $case->{ranks}, bytes => $_ ) }
              $name eq 'barrier' ? 0 : ( 4, 512, 65_536 );
        }
        is( output( tuned(@results), $RANKS[-1] ), "right\n", join q{, }, sort keys %names );
    }
};

subtest 'verifying' => sub {
    my $variable = $open_mpi ? 'OMPI_MCA_coll_tuned_dynamic_rules_filename' : 'MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE';
    my %env = ( LD_PRELOAD => shared_library( 't/fixtures/forcing.c', '-ldl' ), TUNING => $variable );
    mkdir my $folder = scratch();

    # The first gain is too doubtful to promise, but real; the second looks sure, and is false.
    my @sweep = ( win( 'recursive_doubling', bytes => 64, measurement => { modes_ns => [ 1e5, 1e6 ] } ),
        win( 'recursive_doubling', bytes => 1024 ) );
    my @verify = ( 'tune', result_file(@sweep), @for, qw(--verify --launches 5 -o), "$folder/tuned" );
    my $run    = succeeds( { env => \%env }, @verify );
    like( $run->{out}, qr/verified\n *allreduce +2 +64 B +\w+ +[\d.]+%\n\n/, 'keeps the rule that holds' );
    like( $run->{err}, qr/no gain was shown/, 'says that it dropped the other' );
    my $only = tuned( win( 'recursive_doubling', bytes => 64 ) );
    is( read_file("$folder/tuned"), read_file( $only->{$variable} ), 'and writes just the first' );

    my $failed = collbench( @verify, qw(--force --launcher false) );
    like( "$failed->{status} $failed->{err}", qr/\A1 .*did not start/, 'fails if it cannot measure' );
    is( read_file("$folder/tuned"), read_file( $only->{$variable} ), 'and then leaves the file as it was' );
    is_deeply( [ glob "$folder/tuned.[0-9]*" ], [], 'with none of its own' );

    my $elsewhere = result_file( win( 'recursive_doubling', bytes => 64, measurement => { nodes => 2 }, default_chosen_by => 'rules' ) );
    refuses( 'nodes was 2 in the sweep', 'tune', $elsewhere, @for, qw(--verify -o), scratch() );
};

SKIP: {
    skip 'the MPI library is Open MPI', 2 if $open_mpi;
    my @slight = win('recursive_doubling');
    @slight = map { measured( $_->{label}, $_->{options} ? 750 : 1000, options => $_->{options} // {} ) } @slight;
    is_deeply( tuned(@slight), {}, 'what forcing alone saves is no gain' );

    my $tree  = tuned( win('recursive_doubling') )->{MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE};
    my $again = collbench( 'tune', result_file( win('nb') ), qw(--for mpich -o), scratch(), '--base', $tree );
    like( "$again->{status} $again->{err}", qr/\A0 .*ch4/, 'one JSON tree serves as the base, with a warning' );
}

done_testing;
