import { loggerOf } from '@saltern/config';
import { mapping, UserError } from '@saltern/values';
import { renderSettings } from '../../packages/base/config/src/settings/rendering.ts';
import { schemaOf } from '../../packages/base/config/src/settings/setting.ts';

/** What a template sees of a minion with no grains, pillar or functions. `templates` holds its tree, by path. */
export function renderEnvironment({ templates = {}, settings = {}, logged = [] } = {}) {
  return {
    functions: {
      has: async () => false,
      call: async (name) => {
        throw new UserError(`'${name}' is not available.`);
      },
    },
    grains: mapping(),
    pillar: mapping(),
    opts: mapping(),
    settings: schemaOf(renderSettings).parse(settings),
    log: loggerOf((level, message) => logged.push(`${level}: ${message}`)),
    readTemplate: async (path) => templates[path],
    seal: async (plaintext) => `sealed(${plaintext})`,
  };
}
