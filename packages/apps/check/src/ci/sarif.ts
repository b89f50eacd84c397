import { isAbsolute } from 'node:path';
import { SALTERN_VERSION } from '@saltern/config';
import { type CiReport, type Outcome, printable } from './outcome.ts';
import { pathInRepository } from './repository.ts';

const ROOT = '%SRCROOT%';

/** In a SARIF message, braces are placeholders (3.11.5) and `[text](target)` is a link (3.11.6). */
const messageOf = (text: string): { text: string } => ({
  text: printable(text).replace(/[{}]/g, '$&$&').replaceAll('](', '] ('),
});

const encoded = (path: string): string => Buffer.from(path).toString().split('/').map(encodeURIComponent).join('/');

function locationOf({ file, line }: Outcome, repository: string): object {
  const path = pathInRepository(file, repository);
  const uri = encoded(path);
  return {
    physicalLocation: {
      artifactLocation: isAbsolute(path) ? { uri: `file://${uri}` } : { uri, uriBaseId: ROOT },
      // GitHub needs a line, even for what is about a whole file.
      region: { startLine: line || 1 },
    },
  };
}

/** SARIF 2.1.0. There are no fingerprints: GitHub reads only its own kind, which its upload action adds. */
export function reportAsSarif({ tool, rules, outcomes }: CiReport, repository: string): string {
  const descriptors = Object.entries(rules).map(([id, sentence]) => {
    const message = messageOf(sentence);
    return { id, shortDescription: message, fullDescription: message, help: message };
  });
  const results = outcomes
    .filter(({ status, level }) => level !== undefined || status === 'failed')
    .map((outcome) => ({
      ruleId: outcome.rule,
      level: outcome.level ?? 'error',
      message: messageOf(outcome.message || outcome.name),
      locations: [locationOf(outcome, repository)],
    }));
  const run = {
    tool: { driver: { name: tool, version: SALTERN_VERSION, rules: descriptors } },
    originalUriBaseIds: { [ROOT]: { uri: `file://${encoded(repository).replace(/\/?$/, '/')}` } },
    results,
  };
  const log = { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
  return `${JSON.stringify(log, null, 2)}\n`;
}
