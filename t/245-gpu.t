#!/usr/bin/perl
# Measuring with --memory gpu, against stand-ins for CUDA and HIP whose memory the host cannot touch.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use List::Util qw(first);
use Measuring  qw(all_ok shared_library);
use Test::More;

# The environment in which the stand-in is that runtime. It hides any real GPU.
sub stand_in {
    my ( $file, $header, @flags ) = @_;
    my $root = first { -e "$_/include/$header" } grep { defined } @ENV{qw(CUDA_HOME ROCM_PATH)},
      qw(/usr/local/cuda /opt/rocm /usr);
    note $root ? "held to $root/include/$header" : "$header is not installed";
    push @flags, "-I$root/include", "-DHEADER=<$header>" if $root;
    my $folder = scratch();
    mkdir $folder;
    symlink shared_library( 't/fixtures/measure/gpu.c', @flags ) // q{}, "$folder/$file";
    return (
        LD_PRELOAD           => "$folder/$file",
        LD_LIBRARY_PATH      => join( q{:}, $folder, $ENV{LD_LIBRARY_PATH} // () ),
        CUDA_VISIBLE_DEVICES => -1,
        HIP_VISIBLE_DEVICES  => -1,
    );
}

my %cuda = stand_in( 'libcudart.so',   'cuda_runtime_api.h' );
my %hip  = stand_in( 'libamdhip64.so', 'hip/hip_runtime_api.h', qw(-DHIP -D__HIP_PLATFORM_AMD__) );
my @GPU  = qw(--memory gpu --iterations 2 --sync none);
my @ONE  = ( @GPU, qw(--ranks 2 --collective allreduce) );

sub outcomes {
    my ( $fault, @options ) = @_;
    my $file = scratch();
    collbench( { env => { %cuda, GPU_FAULT => $fault } }, 'run', @options, '-o', $file );
    return map { join q{: }, $_->{status}, $_->{reason} // () } @{ read_json($file)->{results} };
}

subtest 'the library' => sub {
    my @many    = ( @GPU, qw(--ranks 3 --root 1 --collective), 'allreduce,bcast,allgather,scatter', '--sizes', '0,12,70004' );
    my @results = results( { env => \%cuda }, @many );
    all_ok( 'CUDA', @results );
    is_deeply( [ grep { $_->{conditions}{memory} ne 'gpu' } @results ], [], 'is recorded' );
    all_ok( 'in place', results( { env => \%cuda }, @many, '--in-place' ) );
    all_ok( 'HIP',      results( { env => \%hip },  @ONE,  qw(--sizes 1K) ) );
    like( ( outcomes( 'stale', @ONE, qw(--sizes 1K) ) )[0], qr/^failed: wrong data on rank 0/, 'is checked on the device' );
};

subtest 'a plug-in' => sub {
    my $subject = shared_library('t/fixtures/measure/subject.c');
    all_ok( 'gets the buffers', results( { env => \%cuda }, @ONE, qw(--sizes 1K --backend), $subject ) );
    like( succeeds( { env => \%hip }, 'run', @ONE, qw(--sizes 1K -o), scratch(), '--backend', "$subject:do=tell" )->{err},
        qr/two buffers of hip/, 'and is told whose they are' );
};

subtest 'what cannot run says why' => sub {
    like( ( outcomes( 'none',    @ONE, qw(--sizes 8) ) )[0], qr/^unsupported: there is no GPU to use/,           'no device' );
    like( ( outcomes( 'unaware', @ONE, qw(--sizes 8) ) )[0], qr/^unsupported: the MPI library does not take cuda/, 'MPI' );
    like(
        join( q{; }, outcomes( 'small', @ONE, '--sizes', '1M,8' ) ),
        qr/^skipped: .* cuda says: out of memory; ok$/, 'a full device'
    );
    like(
        join( q{; }, outcomes( q{}, @ONE, qw(--sizes 8 --backend), 'host:shm,host:ring,null' ) ),
        qr/^(unsupported: \w+ takes only host memory; ){2}ok$/, 'backends that load and store'
    );
    like( ( outcomes( q{}, @ONE, qw(--sizes 8 --buffers cold) ) )[0], qr/^unsupported: --buffers cold/, 'caches' );
};

subtest 'beside host memory, with no GPU' => sub {
    my @results = results(
        { env => { CUDA_VISIBLE_DEVICES => -1, HIP_VISIBLE_DEVICES => -1 } },
        qw(--ranks 2 --iterations 2 --sizes 8 --collective),
        'barrier,bcast', '--memory', 'gpu,host'
    );
    is_deeply( [ map { "$_->{collective} $_->{status}" } @results ], [ 'barrier ok', 'bcast unsupported', 'bcast ok' ], 'the rest runs' );
};

done_testing();
