import os

import reframe as rfm
import reframe.utility.sanity as sn


class Shell(rfm.RunOnlyRegressionTest):
    valid_systems = ['*']
    valid_prog_environs = ['*']
    executable = 'echo ok'
    sanity_patterns = sn.assert_found('ok', 'rfm_job.out')


@rfm.simple_test
class Adds(Shell):
    pass


@rfm.simple_test
class Again(Shell):
    once = os.path.abspath('once')
    executable = f'test -e {once} && echo ok; touch {once}'


@rfm.simple_test
class After(Shell):
    def __init__(self):
        self.depends_on('Again')


@rfm.simple_test
class Gpu(Shell):
    @rfm.core.builtins.run_after('setup')
    def guard(self):
        self.skip('no GPU')
