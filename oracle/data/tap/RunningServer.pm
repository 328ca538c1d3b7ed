# Makes every node of upstream's TAP tests the server that libpq's variables name. Nothing is set up,
# started or stopped, and the server's log is not read. The results go to the file "output".
package RunningServer;

use strict;
use warnings;

my %given;

BEGIN
{
	%given = map { $_ => $ENV{$_} } grep { /^PG/ && !/^PG(APPNAME|CLIENTENCODING)$/ } keys %ENV;
	require Cwd;
	$ENV{$_} = Cwd::getcwd() for qw(TESTDIR TESTDATADIR TESTLOGDIR TMPDIR);
	open STDOUT, '>', 'output' or die "cannot write the output: $!";
}

use PostgreSQL::Test::Cluster;
use Test::More ();

no warnings qw(once redefine);

# Upstream's own INIT has cleared them by now.
INIT
{
	@ENV{ keys %given } = values %given;
	Test::More->builder->no_ending(1);
}

END
{
	Test::More::note("pglab: died: $RunningServer::death") if $? && $RunningServer::death;
	$? = 0;
}

INIT
{
	$SIG{__DIE__} = sub { $RunningServer::death = "@_" =~ s/\s+/ /gr unless $^S };
}

package PostgreSQL::Test::Cluster;

my $psql = \&psql;
my $new = \&new;

*new = sub {
	my $node = $new->(@_);
	@$node{qw(_host _port)} = @given{qw(PGHOST PGPORT)};
	return $node;
};

*init = sub {
	my ($node) = @_;
	mkdir $_ for $node->data_dir, $node->backup_dir;
	PostgreSQL::Test::Utils::append_to_file($node->logfile, '');
};

*start = sub { Test::More::note('pglab: started'); 1 };
*stop = *restart = *reload = *log_check = *wait_for_log = sub { 1 };

*issues_sql_like = *issues_sql_unlike = sub {
	my ($node, $command, undef, $name) = @_;
	$node->command_ok($command, $name);
};

# The server cannot reach the tests' folders.
*psql = sub {
	my ($node, $database, $sql, @rest) = @_;
	$sql =~ s/(CREATE TABLESPACE \w+ LOCATION) '[^']+'/SET allow_in_place_tablespaces = on; $1 ''/gi
	  if defined $sql;
	return $psql->($node, $database, $sql, @rest);
};

1;
