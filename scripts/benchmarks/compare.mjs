// Runs the workloads of scripts/bench, one after the other, and holds each figure against its target.
import { spawnSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';

const ROOT = resolve(import.meta.dirname, '../..');

/** By workload and figure: `times` is the least that Salt's divided by ours must be, `most` the most that ours may be. */
const TARGETS = {
  call_ping: { call_ping: { times: 15 } },
  highstate: { highstate_500: { times: 60 } },
  first_run: { first_run_500: { times: 30 } },
  server: { server_120: { times: 15 } },
  beside_cfengine: { files_400_percent_of_cfengine: { most: 100 } },
  lone_minion: { lone_minion_mib: { times: 1.7 } },
  highstate_large: { highstate_5000_percent_of_500: { most: 1000 }, highstate_5000_mib: { most: 300 } },
  saltclass: { saltclass_285: { times: 30 } },
  jinja: { jinja_pairs: { times: 5 } },
  template_growth: { template_20000_percent_of_2000: { most: 1000 } },
  saltclass_reads_growth: { saltclass_reads_2850_percent_of_285: { most: 1200 } },
  saltclass_growth: { saltclass_2850_percent_of_285: { most: 1200 } },
  saltclass_master: { all_56_nodes_percent_of_first: { most: 1000 }, ping_during_200_refreshes: { most: 500 } },
  requisite_growth: Object.fromEntries(
    ['leading_glob', 'inner_glob', 'glob_in', 'one_glob', 'one_glob_in', 'prereq', 'prereq_in'].map((shape) => [
      `${shape}_20000_percent_of_5000`,
      { most: 500 },
    ]),
  ),
  latest_packages: { candidate_queries_for_50_states: { most: 1 } },
  pip_packages: { pip_lists_for_20_states: { most: 2 } },
  large_edit: { replace_mib: { most: 1500 }, line_mib: { most: 2100 } },
  beacon_storm: { storm_processes: { most: 10 }, storm_mib: { most: 200 } },
  large_file: { large_file_master_mib: { most: 150 }, large_file_minion_mib: { most: 150 } },
  few_requests: { recurse_2000_requests: { most: 10 }, package_queries_for_50_states: { most: 1 } },
  fleet_20: {
    ping_20: { times: 18 },
    batch_20: { times: 28 },
    highstate_20x100: { times: 15 },
    master_idle_mib: { times: 5 },
  },
  over_ssh: { ssh_first_contact: { most: 10_000 }, ssh_ping: { times: 5 }, ssh_highstate_100: { times: 5 } },
  api_run: { api_run_microseconds_each: { times: 20 } },
  swarm_5000: {
    ping_5000_master_cpu: { most: 2000 },
    master_5000_peak_mib: { most: 500 },
    all_back_after_restart: { most: 120_000 },
    master_percent_after_1000_jobs: { most: 110 },
  },
};

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { bin: { type: 'string', default: join(ROOT, 'dist/bin') }, peer: { type: 'string' } },
});

function measure(folder, workload) {
  const [bin, nodeDir] = [realpathSync(folder), dirname(process.execPath)];
  const needsSystemd = workload === 'server';
  const run = spawnSync(
    join(ROOT, 'test/conformance', needsSystemd ? 'systemd-host' : 'throwaway-host'),
    [join(import.meta.dirname, 'workloads.sh'), workload],
    {
      encoding: 'utf8',
      timeout: 30 * 60_000,
      killSignal: needsSystemd ? 'SIGTERM' : 'SIGKILL',
      env: {
        PATH: `${bin}:${nodeDir}:/usr/sbin:/usr/bin:/sbin:/bin`,
        VISIBLE: `${bin}:${nodeDir}:${ROOT}`,
        HOME: '/root',
        LANG: 'C.UTF-8',
      },
    },
  );
  if (run.status !== 0) console.error(`${workload} failed on ${folder}: ${run.stderr.slice(-400)}`);
  return new Map([...run.stdout.matchAll(/^(\w+) (\d+)$/gm)].map(([, name, figure]) => [name, Number(figure)]));
}

const short = [];
for (const workload of positionals.length > 0 ? positionals : Object.keys(TARGETS)) {
  const targets = TARGETS[workload];
  if (!targets) throw new Error(`No workload ${workload}. There are: ${Object.keys(TARGETS).join(', ')}`);
  const ours = measure(options.bin, workload);
  const salt =
    options.peer && Object.values(targets).some(({ times }) => times) ? measure(options.peer, workload) : undefined;
  for (const name of new Set([...ours.keys(), ...Object.keys(targets)])) {
    const [figure, { times, most } = {}] = [ours.get(name), targets[name]];
    const ratio = salt?.get(name) / figure;
    const versus = salt && times ? `  salt ${salt.get(name)}  ratio ${ratio.toFixed(1)}  target ${times}` : '';
    console.log(`${name.padEnd(32)} ${String(figure).padStart(7)}${versus}${most ? `  at most ${most}` : ''}`);
    if (figure === undefined || figure > most || (versus && !(ratio >= times))) short.push(name);
  }
}
console.log(
  short.length > 0 ? `short: ${short.join(', ')}` : `every target met${options.peer ? '' : ' that needs no peer'}`,
);
process.exitCode = short.length > 0 ? 1 : 0;
