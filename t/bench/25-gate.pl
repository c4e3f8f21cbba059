#!/usr/bin/perl
# The gate: it must catch a change of transport, and let identical runs pass. It needs MPICH over
# UCX. Arguments pick sections by name, and TRIES shortens them.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Bench     qw(timed one_core median heading figure sections);
use Collbench qw(program mpiexec scratch collbench read_json write_file);

my $TRIES   = $ENV{TRIES} // 20;
my $MPIEXEC = mpiexec();
my @LIMITS  = qw(5% 25%);
my $LAUNCH  = "$MPIEXEC -n 2 --bind-to core";

# UCX reads $HOME/ucx.conf, so that no variable shows the change.
local $ENV{HOME}              = scratch('home');
local $ENV{MPIR_CVAR_NOLOCAL} = 1;
delete local $ENV{UCX_TLS};
mkdir $ENV{HOME} or die "$ENV{HOME}: $!\n";

# A launcher whose third launch has both ranks on one core.
my $COUNT     = scratch('launches');
my $DISTURBER = write_file( scratch('disturb.sh'), <<"END" );
shift 2
echo >> '$COUNT'
[ "\$(wc -l < '$COUNT')" -eq 3 ] && exec $LAUNCH @{[ one_core() ]} "\$@"
exec $LAUNCH "\$@"
END

# Returns the file.
sub measure {
    my ( $name, $transport, $disturbed, @cases ) = @_;
    write_file( scratch('home/ucx.conf'), "UCX_TLS=$transport,self\n" );
    write_file( $COUNT,                   q{} );
    my @launcher = $disturbed ? ( '--launcher', "sh '$DISTURBER'" ) : ();
    timed( program(), qw(run --ranks 2 --launches 5 --force -o), scratch($name),
        @launcher, @cases );
    die "no launch was disturbed\n"
      if $disturbed && !grep { /twice as long/ } @{ read_json( scratch($name) )->{warnings} };
    return scratch($name);
}

# Compares two fresh runs in each try, and returns each try's { LIMIT => what compare did }. A
# disturbance takes turns between the old run and the new.
sub try_gate {
    my ( $transport, $disturbed, @cases ) = @_;
    my @tries;
    for my $try ( 1 .. $TRIES ) {
        my $old = measure( 'old.json', 'sm',       $disturbed && $try % 2 == 1, @cases );
        my $new = measure( 'new.json', $transport, $disturbed && $try % 2 == 0, @cases );
        my %runs = map { $_ => collbench( 'compare', $old, $new, qw(--format csv --fail-above), $_ ) } @LIMITS;
        $_->{status} =~ /\A[013]\z/ or die "compare failed: $_->{err}\n" for values %runs;
        push @tries, \%runs;
    }
    return @tries;
}

sub percent_with {
    my ( $status, $limit, @tries ) = @_;
    return 100 * ( grep { $_->{$limit}{status} == $status } @tries ) / @tries;
}

sub transport {
    heading("From shared memory to TCP, with --launches 5 and --fail-above 5%: $TRIES tries");
    my @cases = ( '--sizes', '8,64K', qw(--max-time 50ms) );    # a disturbed launch is slow
    for my $disturbed ( 0, 1 ) {
        figure( 'exit 1' . ( $disturbed ? ', with one launch disturbed' : q{} ),
            percent_with( 1, '5%', try_gate( 'tcp', $disturbed, @cases ) ), '%', at_least => 100 );
    }
    return;
}

sub identical {
    heading("Identical default sweeps, with --launches 5: $TRIES tries");
    my @tries = try_gate( 'sm', 0 );
    for my $limit (@LIMITS) {
        figure( "--fail-above $limit: exit 1", percent_with( 1, $limit, @tries ), '%', at_most => 5 );
        figure( '  exit 3', percent_with( 3, $limit, @tries ), '%' );
        my @unsettled = map { scalar( () = $_->{$limit}{out} =~ /,UNSETTLED\b/g ) } @tries;
        figure( '  unsettled cases in the median try', median(@unsettled), q{} );
    }
    return;
}

if ( timed( $MPIEXEC, '--version' )->{output} =~ /HYDRA.*ch4:ucx/s ) {
    sections( transport => \&transport, identical => \&identical );
}
else {
    print "\nThe gate is not tried, as $MPIEXEC is not that of MPICH over UCX\n";
}
