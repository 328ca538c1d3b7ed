<testsuite><testcase classname="a" name="b"/><testcase classname="a" name="c"><failure message="no">why</failure></testcase><testcase name="d"><skipped/></testcase></testsuite>
