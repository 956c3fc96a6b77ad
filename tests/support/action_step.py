"""Prints the variables that a runner would give to the slurm-ci step of a workflow, NUL after each.

Usage: action_step.py WORKFLOW [EXPRESSION=VALUE...]
"""
import re
import sys

import yaml

values = dict(pair.split('=', 1) for pair in sys.argv[2:])


def evaluate(text):
    return re.sub(r'\$\{\{ (.*?) \}\}', lambda found: values[found[1]], text)


with open(sys.argv[1]) as file:
    workflow = yaml.safe_load(file)
values.update({'env.' + name: evaluate(text) for name, text in workflow.get('env', {}).items()})
step, = (step for job in workflow['jobs'].values() for step in job['steps']
         if 'slurm-ci' in step['uses'])
inputs = {'INPUT_' + name.upper(): text for name, text in step.get('with', {}).items()}
for name, text in {**inputs, **step.get('env', {})}.items():
    print(f'{name}={evaluate(text)}', end='\0')
