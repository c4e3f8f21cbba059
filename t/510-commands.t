#!/usr/bin/env perl

# The command line: help, lists, the man page, completion and bad usage.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Collbench;
use Test::More;

like( succeeds('--version')->{out}, qr/\Acollbench \d+[.]\d+[.]\d+\n\z/, 'the version' );
my @commands = succeeds('--help')->{out} =~ /^  ([a-z]+) /mg;
ok( ( grep { $_ eq 'run' } @commands ), 'the overview lists commands' );

my $manual = succeeds(qw(help --format man))->{out} =~ s/\\-/-/gr;
for my $command (@commands) {
    my $help = succeeds( $command, '--help' )->{out};
    like( $help, qr/\AUsage: collbench $command/, "$command has help" );
    is_deeply( [ grep { index( $manual, $_ ) < 0 } $help =~ /^  (?:-\w, )?(--[\w-]+)/mg ],
        [], "the man page has each option of $command" );
}

my %listed = (
    backends   => qr/^  torus .*^  switch /ms,
    algorithms => qr/^  torus:trinaryx3 +allreduce, bcast.*segment=/ms,
    machines   => qr/^  loggp +\S/m,
    counters   => qr/^  \S+\s+\S/,
);
like( succeeds( 'list', $_ )->{out}, $listed{$_}, "list $_" ) for sort keys %listed;

my $script = write_file( scratch(), succeeds(qw(help --format bash))->{out} );
mkdir scratch('files');
write_file( scratch('files/some results.json'), q{} );
for (
    [ 'ru'                             => 'run' ],
    [ 'run --siz'                      => '--sizes' ],
    [ 'run --collective barrier,allre' => 'barrier,allreduce' ],
    [ 'run --sync=cl'                  => 'clock' ],
    [ 'run --backend host:rabe'        => 'rabenseifner' ],
    [ 'run --machine logg'             => 'loggp' ],
    [ 'list mach'                      => 'machines' ],
    [ 'report so'                      => 'some results.json' ],
  )
{
    my ( $typed, $expected ) = @{$_};
    my $run = execute(
        { dir => scratch('files') },
        'bash', '-c',
        '. "$1"; COMP_LINE=$2 COMP_POINT=${#2}; _collbench; printf "%s\n" "${COMPREPLY[@]}"',
        'bash', $script, "collbench $typed"
    );
    is( $run->{out}, "$expected\n", "completes $typed" );
}

refuses('collbench run');
refuses( q{'rnu'; did you mean 'run'},        'rnu' );
refuses( 'the command comes first',           qw(--sizes 8) );
refuses( q{did you mean 'machines'},          qw(list machine) );
refuses( q{'--sizs'; did you mean '--sizes'}, qw(run --sizs=8) );
refuses( '--sizes needs a value',             qw(run --sizes) );
refuses( '--force takes no value',            qw(run --force=yes) );
refuses( q{unknown option '-z'},              qw(run -z) );
refuses( q{unexpected argument 'b'},          qw(run a b) );
refuses( '--seed: given twice',               qw(run --seed 1 --seed 2) );
refuses( q{did you mean 'allreduce'},         qw(run --collective alreduce) );
refuses( q{did you mean 'loggp'},             qw(run --machine logp) );
refuses( q{did you mean 'network.bandwidth'}, qw(run --machine loggp --set network.bandwith=1) );
refuses( qr/--window.*64 messages/,           qw(run --window 8) );
refuses( qr/--memory gpu.*--backend fpga/,    qw(run --device fpga) );
refuses( qr/--max-time: '1' has no unit/,     qw(run --max-time 1) );
refuses( qr/--time-limit: .* above zero/,     qw(run --time-limit 0s) );
refuses( qr/--precision: .* above 0%/,        qw(run --precision 0%) );
refuses( qr/--iterations: .* too small/,      qw(run --iterations 0) );
refuses( qr/--ranks: .* too large/,           qw(run --machine loggp --ranks 1e9) );
refuses( qr/--sizes: .* the most is 1 TiB/,   qw(run --sizes 2T) );
refuses( 'too many to start on this machine', qw(run --ranks 4096) );
refuses( 'bitwise',                           qw(run --op bxor) );
refuses( '--root: there is no rank 4',        qw(run --ranks 2..4 --root 4) );
refuses( '--skew: there is no rank 9',        qw(run --ranks 2 --skew 1us@9) );
refuses( 'holds 4 ranks, but --ranks is 3',   qw(run --ranks 3 --shape 2x2) );
refuses( 'one is written as 8x8x8',           'run', '--shape', '8,8,8' );
refuses( '--noise applies only to modelled',  qw(run --noise 1ms:1us) );
refuses( '--memory applies only to collectives that move', qw(run --memory gpu --collective barrier) );
refuses( '--set changes a described machine', qw(run --set nic.gap=1ns) );
refuses( q{'hots'; did you mean 'host'},      qw(run --baseline hots) );
refuses( q{did you mean 'ranks'},             qw(run --launcher false --axis rnks) );
refuses( 'give only one',                     qw(run --force --resume -o), scratch() );
refuses( '--resume needs -o',                 qw(run --resume) );
refuses( 'too many cases',
    qw(run --machine loggp --ranks 1..1M --sizes 4..1G --set nic.gap=1ns..1ms --backend host:all) );

done_testing;
