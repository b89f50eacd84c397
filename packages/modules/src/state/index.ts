import type { Module } from '@saltern/engine';
import { apply, highstate, preview, sls, slsId, top } from './apply.ts';
import { disable, enable, listDisabled } from './disabled.ts';
import { high, low, single, template, templateStr } from './given.ts';
import * as show from './show.ts';

export const functions: Module['functions'] = {
  apply,
  disable,
  enable,
  graph: show.graph,
  high,
  highstate,
  id_exists: show.idExists,
  list_disabled: listDisabled,
  low,
  running: show.runningNow,
  show_highstate: show.showHighstate,
  show_low_sls: show.showLowSls,
  show_lowstate: show.showLowstate,
  show_sls: show.showSls,
  show_state_usage: show.showStateUsage,
  show_states: show.showStates,
  show_top: show.showTop,
  single,
  sls,
  sls_exists: show.slsExists,
  sls_id: slsId,
  template,
  template_str: templateStr,
  test: preview,
  top,
};
