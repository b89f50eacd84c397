const OWN_KINDS = ['salt', 'api', 'master', 'minion', 'job-process', 'ssh'];

/** What V8 is tuned for. */
export const PURPOSES = { 'job-process': 'run', state: 'run', 'ssh-state': 'run', minion: 'daemon' };

/** Reading a cache takes time too, so each holds only what one kind of work runs. */
export function kindOfWork([typed = '', ...argv]) {
  const name = typed.replace(/^salt-/, '');
  if (name === 'render-worker' || name === 'orchestration-process') return 'render';
  if (name === 'grains-process') return 'function';
  if (name === 'ssh-host') return argv[0] === 'state' ? 'ssh-state' : 'ssh-function';
  if (name !== 'call') return OWN_KINDS.includes(name) ? name : 'operator';
  return argv.some((word) => /^(state|pillar|slsutil|saltclass)\./.test(word)) ? 'state' : 'function';
}
