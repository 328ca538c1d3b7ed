\getenv abs_srcdir PG_ABS_SRCDIR
\set f :abs_srcdir '/data/a'
COPY t FROM :'f'
 WHERE true;
ERROR:  could not open server file "x"
