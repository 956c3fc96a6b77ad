"""Holds the schemas and the manual's YAML examples against the program.

Usage: schemas.py keys | agree | examples | job FILE... | result FILE...
"""
import json
import pathlib
import re
import subprocess
import sys
import textwrap

import jsonschema
import yaml

SOURCE = pathlib.Path(__file__).resolve().parents[2]
WORKFLOW = re.compile(r'\b(uses|runs-on|permissions|concurrency|cron):|\$\{\{')


class Loader(yaml.SafeLoader):
    """Reads "on" as text, as editors and slurm-ci do."""

    def construct_flag(self, node):
        return {'true': True, 'false': False}.get(node.value, node.value)

    def construct_mapping(self, node, deep=False):
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


Loader.add_constructor('tag:yaml.org,2002:bool', Loader.construct_flag)


def validator(name):
    schema = json.loads((SOURCE / 'docs/schema' / name).read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


JOB_FILE = validator('job-file.json')
DEFINITIONS = JOB_FILE.schema['$defs']


def complaint(text, site=False):
    """What `slurm-ci check` has against a job file or a site file, or None."""
    pathlib.Path('example.yml').write_text(text)
    command = (['env', 'SLURM_CI_CONFIG=example.yml', 'slurm-ci', 'check', '--site-only'] if site
               else ['slurm-ci', 'check', '--offline', '-f', 'example.yml'])
    done = subprocess.run(command + ['--json'], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    return json.loads(done.stdout)['error']


def in_job(keys):
    return 'jobs: {a: {steps: x, %s}}' % keys


def in_step(keys):
    return 'jobs: {a: {steps: [{run: x, %s}]}}' % keys


def known(text, site=False):
    """The choices that the program lists for the odd key in `text`."""
    return set(re.search(r'\(known: (.*)\)', complaint(text, site)).group(1).split(', '))


def keys():
    def of(name):
        definition = DEFINITIONS[name]
        if 'properties' in definition:
            return set(definition['properties'])
        return of('job') - set(definition['propertyNames']['not']['enum'])

    odd = 'qqqqqqqq: 1'
    manual = (SOURCE / 'docs/job-file.md').read_text()
    for expected, text in [
        (set(JOB_FILE.schema['properties']), odd),
        (of('mode'), 'defaults: {%s}' % odd),
        (of('job'), in_job(odd)),
        (of('mode'), in_job('modes: {m: {%s}}' % odd)),
        (of('variant'), in_job('variants: {v: {%s}}' % odd)),
        (of('step'), in_step(odd)),
        (of('expect'), in_step('expect: {%s}' % odd)),
        (of('value'), in_step('expect: {values: {%s}}' % odd)),
        (of('metric'), in_step('metrics: {m: {%s}}' % odd)),
        (of('filters') - {'drafts', 'labels'}, in_job('on: {push: {%s}}' % odd)),
        (of('filters') - {'tags', 'tags-ignore'}, in_job('on: {pull_request: {%s}}' % odd)),
        (set(DEFINITIONS['event']['enum']), in_job('on: {%s}' % odd)),
    ]:
        yield from ('schema and program differ on ' + key for key in expected ^ known(text))
        yield from ('job-file.md lacks ' + key for key in expected if f'`{key}`' not in manual)
    manual = (SOURCE / 'docs/site-file.md').read_text()
    for place in ['%s', 'defaults: {%s}', 'limits: {%s}', 'github: {%s}',
                  'repositories: {a/b: {%s}}']:
        yield from ('site-file.md lacks ' + key for key in known(place % odd, site=True)
                    if f'`{key}`' not in manual)


def agree():
    good = [in_job(keys) for keys in [
        'shards: [a, 2], modules: m, on: manual, allow-failure: yes, env: {A: 1, B: null}',
        'infrastructure: {exit-codes: [77], match: Xid}, preempt-retries: 0',
        'retries: 2, always: true, queue-timeout: 6h, export: {A: "${B}/$C:$A", D: null}',
        'variants: {1: , b: {shards: 2}}, modes: {full: {slurm: null}}, on: {push: {tags: v}}',
        'on: {pull_request: {drafts: no, labels: [gpu, 2]}, issue_comment: {labels: gpu}}',
    ]] + [in_step('name: a b, timeout: 1h30m, junit: j, expect: {min-tests: $N}'),
          in_step('metrics: {m: {file: f, benchmark: b, better: lower, tolerance: 5%}}')]
    bad = ['jobs: {}', 'jobs: {a b: {steps: x}}', 'jobs: {a: {steps: [{name: b}]}}']
    bad += [in_job(keys) for keys in [
        'prepare-timeout: 30', 'queue-timeout: 6', 'retries: 101', 'export: {A: "$(b)"}',
        'infrastructure: {exit-codes: [0]}', 'infrastructure: [77]', 'preempt-retries: many',
        'shards: 0', 'max-parallel: 0', 'env: {A-B: c}', 'env: [A]', 'slurm: {array: 1}',
        'on: {schedule: {tags: v}}', 'on: {push: {paths: a, paths-ignore: b}}', 'on: [pull]',
        'on: {push: {drafts: no}}', 'on: {merge_group: {labels: a}}',
        'on: {pull_request: {labels: []}}', 'on: {pull_request: {drafts: never}}',
        'allow-failure: 2', 'setup: [a]']]
    bad += [in_step(keys) for keys in [
        'timeout: 5', 'launch: mpirun', 'expect: {values: [{min: 1}]}',
        'expect: {values: {match: (a), min: few}}', 'metrics: {m: {file: f}}',
        'metrics: {m: {match: (a), tolerance: 1%}}']]
    for text in good + bad:
        verdicts = JOB_FILE.is_valid(yaml.load(text, Loader)), complaint(text) is None
        if verdicts != (text in good,) * 2:
            yield f'schema and program say {verdicts} to {text}'


def whole_job_file(text, data):
    """Completes an excerpt: a step, steps, or keys of a job. None for anything else."""
    if isinstance(data, dict) and 'jobs' in data:
        return text
    if isinstance(data, list) or 'run' in data or set(data) <= {'junit', 'expect', 'metrics'}:
        step = text if isinstance(data, list) or 'run' in data else text + 'run: x\n'
        return 'jobs:\n a:\n  steps:\n' + textwrap.indent(step, '   ')
    if set(data) & set(DEFINITIONS['job']['properties']):
        steps = '' if 'steps' in data else 'steps: x\n'
        return 'jobs:\n a:\n' + textwrap.indent(text + steps, '  ')
    return None


def examples():
    count = 0
    for page in [*SOURCE.glob('README.md'), *SOURCE.glob('docs/**/*.md')]:
        for block in re.findall(r'^ *```ya?ml\n(.*?)^ *```', page.read_text(), re.M | re.S):
            text = textwrap.dedent(block)
            if WORKFLOW.search(text):
                continue
            count += 1
            whole = whole_job_file(text, yaml.load(text, Loader))
            problems = [complaint(whole or text, site=not whole)]
            if whole:
                problems += [e.message for e in JOB_FILE.iter_errors(yaml.load(whole, Loader))]
            yield from (f'{page.name}: {problem}, in\n{text}' for problem in problems if problem)
    if count < 5:
        yield f'only {count} examples were found'


def job(*paths):
    for path in paths:
        data = yaml.load(pathlib.Path(path).read_text(), Loader)
        yield from (f'{path}: {error.message}' for error in JOB_FILE.iter_errors(data))


def result(*paths):
    for path in paths:
        data = json.loads(pathlib.Path(path).read_text())
        yield from (f'{path}: {error}' for error in validator('result.json').iter_errors(data))


if __name__ == '__main__':
    checks = {check.__name__: check for check in [keys, agree, examples, job, result]}
    sys.exit('\n'.join(checks[sys.argv[1]](*sys.argv[2:])) or 0)
