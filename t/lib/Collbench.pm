package Collbench;

# What the Perl tests share. Begin a test with:
#     use FindBin;
#     use lib "$FindBin::Bin/lib";
#     use Collbench;

use strict;
use warnings;

use Carp       qw(croak);
use Cwd        qw(abs_path);
use Exporter   qw(import);
use File::Temp qw(tempdir);
use FindBin;
use JSON::PP;
use POSIX qw(_exit);
use Test::More;

## no critic (ProhibitAutomaticExportation)
our @EXPORT = qw(
  program mpiexec source_path scratch
  start finish execute collbench succeeds refuses results
  read_file write_file read_json write_json
);
## use critic

my $TIMEOUT_S = 120;
my $SCRATCH   = tempdir( 'collbench-XXXXXX', TMPDIR => 1, CLEANUP => 1 );
my $ROOT      = abs_path( __FILE__ =~ s{[^/]+\z}{../..}xr );
my $JSON      = JSON::PP->new->utf8->canonical;
my $serial    = 0;

# Open MPI's launcher must be told that tests may run as root, as in a container, and may start more
# ranks than there are cores. The program has to say the second itself.
$ENV{$_} //= 1 for map { ( "${_}_ALLOW_RUN_AS_ROOT", "${_}_ALLOW_RUN_AS_ROOT_CONFIRM" ) } qw(OMPI PRTE);
my %OVERSUBSCRIBE = ( PRTE_MCA_rmaps_default_mapping_policy => ':oversubscribe', OMPI_MCA_rmaps_base_oversubscribe => 1 );

# A build with the address sanitizer would refuse the libraries that tests preload.
$ENV{ASAN_OPTIONS} = join q{:}, 'verify_asan_link_order=0', $ENV{ASAN_OPTIONS} // ();    ## no critic (RequireLocalizedPunctuationVars)

# The program under test.
sub program { return $ENV{COLLBENCH} // "$ROOT/build/collbench" }

# The launcher of its MPI library.
sub mpiexec { return $ENV{MPIEXEC} // 'mpiexec' }

# A path in the source tree.
sub source_path { my ($name) = @_; return "$ROOT/$name" }

# A path in a directory that is removed when the test ends. With no name, a fresh one.
sub scratch { my ($name) = @_; return "$SCRATCH/" . ( $name // 'file-' . ++$serial ) }

sub read_file {
    my ($path) = @_;
    open my $file, '<:raw', $path or croak "$path: $!";
    my $bytes = do { local $/ = undef; <$file> };
    close $file or croak "$path: $!";
    return $bytes;
}

# Returns the path.
sub write_file {
    my ( $path, $bytes ) = @_;
    open my $file, '>:raw', $path or croak "$path: $!";
    print {$file} $bytes;
    close $file or croak "$path: $!";
    return $path;
}

sub read_json  { my ($path) = @_; return $JSON->decode( read_file($path) ) }
sub write_json { my ( $path, $data ) = @_; return write_file( $path, $JSON->encode($data) ) }

# Starts a command with no shell, in a process group of its own, and returns a job for finish().
# A leading hash may give: env => {...}, dir, stdin (a path), timeout (seconds).
sub start {
    my @command = @_;
    my %job = ( ref $command[0] ? %{ shift @command } : (), out => scratch(), err => scratch() );
    write_file( $_, q{} ) for @job{qw(out err)};
    $job{pid} = fork // croak "fork: $!";
    return \%job if $job{pid};

    setpgrp;
    local %ENV = ( $command[0] eq program() ? () : %OVERSUBSCRIBE, %ENV, %{ $job{env} // {} } );
    open STDIN,  '<', $job{stdin} // '/dev/null' or _exit(127);
    open STDOUT, '>', $job{out}                  or _exit(127);
    open STDERR, '>', $job{err}                  or _exit(127);
    chdir( $job{dir} // q{.} ) and exec { $command[0] } @command;
    return _exit(127);
}

# Waits for a job, killing it at its timeout. Returns {status, out, err}; the status of a command
# that a signal ended is 128 plus the signal.
sub finish {
    my ($job) = @_;
    local $SIG{ALRM} = sub { diag 'timed out'; kill 'KILL', -$job->{pid} };
    alarm( $job->{timeout} // $TIMEOUT_S );
    waitpid $job->{pid}, 0;
    my $status = $? & 127 ? 128 + ( $? & 127 ) : $? >> 8;
    alarm 0;
    return { status => $status, map { $_ => read_file( $job->{$_} ) } qw(out err) };
}

sub execute { my @command = @_; return finish( start(@command) ) }

# execute() for the program under test.
sub collbench {
    my @arguments = @_;
    return execute( ref $arguments[0] ? shift @arguments : (), program(), @arguments );
}

sub _title {
    my @arguments = @_;
    return join( q{ }, grep { !ref } @arguments ) =~ s{\Q$SCRATCH\E/}{}gxr =~ s/[^ -~]|[#]/?/gxr;
}

# One test: the program exits with 0. Returns what collbench() does.
sub succeeds {
    my @arguments = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
    my $run = collbench(@arguments);
    is( $run->{status}, 0, _title(@arguments) ) or diag $run->{err};
    return $run;
}

# One test: the program exits with 2, and its message matches `pattern` or holds that string.
sub refuses {
    my ( $pattern, @arguments ) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
    my $run   = collbench(@arguments);
    my $found = ref $pattern ? $run->{err} =~ $pattern : index( $run->{err}, $pattern ) >= 0;
    ok( $run->{status} == 2 && $found, 'refuses ' . _title(@arguments) )
      or diag "status $run->{status}, expected 2 and $pattern in: $run->{err}";
    return $run;
}

# One test: `collbench run` succeeds with these options. Returns its results, as a list.
sub results {
    my @arguments = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
    my $path = scratch();
    succeeds( ref $arguments[0] ? shift @arguments : (), 'run', @arguments, '-o', $path );
    return -e $path ? @{ read_json($path)->{results} } : ();
}

1;
