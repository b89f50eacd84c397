import { MODULE_OF_SALT_FILE } from '@saltern/registry';
import salt from './__init__.py?raw';
import saltBridge from './_bridge.py?raw';
import saltCompat from './_compat.py?raw';
import anyModule from './any-module.py?raw';
import saltClient from './client.py?raw';
import saltConfig from './config.py?raw';
import saltDefaults from './defaults/__init__.py?raw';
import saltDefaultsExitcodes from './defaults/exitcodes.py?raw';
import saltExceptions from './exceptions.py?raw';
import saltExtSix from './ext/six.py?raw';
import saltFeatures from './features.py?raw';
import saltLoader from './loader.py?raw';
import saltReturners from './returners.py?raw';
import saltRunner from './runner.py?raw';
import saltSerializers from './serializers/__init__.py?raw';
import saltSerializersJson from './serializers/json.py?raw';
import saltSerializersYaml from './serializers/yaml.py?raw';
import saltState from './state.py?raw';
import saltSyspaths from './syspaths.py?raw';
import saltUtils from './utils/__init__.py?raw';
import args from './utils/args.py?raw';
import atomicfile from './utils/atomicfile.py?raw';
import beacons from './utils/beacons.py?raw';
import context from './utils/context.py?raw';
import crypt from './utils/crypt.py?raw';
import data from './utils/data.py?raw';
import decorators from './utils/decorators/__init__.py?raw';
import decoratorsPath from './utils/decorators/path.py?raw';
import dictdiffer from './utils/dictdiffer.py?raw';
import dictupdate from './utils/dictupdate.py?raw';
import dns from './utils/dns.py?raw';
import files from './utils/files.py?raw';
import functools from './utils/functools.py?raw';
import hashutils from './utils/hashutils.py?raw';
import http from './utils/http.py?raw';
import itertools from './utils/itertools.py?raw';
import jid from './utils/jid.py?raw';
import json from './utils/json.py?raw';
import network from './utils/network.py?raw';
import odict from './utils/odict.py?raw';
import path from './utils/path.py?raw';
import pkg from './utils/pkg/__init__.py?raw';
import pkgRpm from './utils/pkg/rpm.py?raw';
import platform from './utils/platform.py?raw';
import stringutils from './utils/stringutils.py?raw';
import systemd from './utils/systemd.py?raw';
import templates from './utils/templates.py?raw';
import url from './utils/url.py?raw';
import user from './utils/user.py?raw';
import validateNet from './utils/validate/net.py?raw';
import versions from './utils/versions.py?raw';
import yaml from './utils/yaml.py?raw';
import saltVersion from './version.py?raw';

const SOURCES: Readonly<Record<string, string>> = {
  salt,
  'salt._bridge': saltBridge,
  'salt._compat': saltCompat,
  'salt.client': saltClient,
  'salt.config': saltConfig,
  'salt.defaults': saltDefaults,
  'salt.defaults.exitcodes': saltDefaultsExitcodes,
  'salt.exceptions': saltExceptions,
  'salt.ext.six': saltExtSix,
  'salt.features': saltFeatures,
  'salt.loader': saltLoader,
  'salt.returners': saltReturners,
  'salt.runner': saltRunner,
  'salt.serializers': saltSerializers,
  'salt.serializers.json': saltSerializersJson,
  'salt.serializers.yaml': saltSerializersYaml,
  'salt.state': saltState,
  'salt.syspaths': saltSyspaths,
  'salt.utils': saltUtils,
  'salt.utils.args': args,
  'salt.utils.atomicfile': atomicfile,
  'salt.utils.beacons': beacons,
  'salt.utils.context': context,
  'salt.utils.crypt': crypt,
  'salt.utils.data': data,
  'salt.utils.decorators': decorators,
  'salt.utils.decorators.path': decoratorsPath,
  'salt.utils.dictdiffer': dictdiffer,
  'salt.utils.dictupdate': dictupdate,
  'salt.utils.dns': dns,
  'salt.utils.files': files,
  'salt.utils.functools': functools,
  'salt.utils.hashutils': hashutils,
  'salt.utils.http': http,
  'salt.utils.itertools': itertools,
  'salt.utils.jid': jid,
  'salt.utils.json': json,
  'salt.utils.network': network,
  'salt.utils.odict': odict,
  'salt.utils.path': path,
  'salt.utils.pkg': pkg,
  'salt.utils.pkg.rpm': pkgRpm,
  'salt.utils.platform': platform,
  'salt.utils.stringutils': stringutils,
  'salt.utils.systemd': systemd,
  'salt.utils.templates': templates,
  'salt.utils.url': url,
  'salt.utils.user': user,
  'salt.utils.validate.net': validateNet,
  'salt.utils.versions': versions,
  'salt.utils.yaml': yaml,
  'salt.version': saltVersion,
  'salt.utils.yamldumper': 'from salt.utils.yaml import dump, safe_dump',
  'salt.utils.yamlloader': 'from salt.utils.yaml import load, safe_load',
  'salt.modules': '',
  'salt.states': '',
};

/** The function or state of Saltern's that a name such as `salt.modules.cmdmod._run_quiet` leads to. */
export function targetOf(name: string): { kind: 'functions' | 'states'; name: string } | undefined {
  const [, folder, file = '', member = ''] = /^salt\.(modules|states)\.(\w+)\.(_?[a-z]\w*)$/.exec(name) ?? [];
  if (!folder) return undefined;
  const module = MODULE_OF_SALT_FILE.get(file) ?? file;
  // Python's own words, such as `list`, are spelled with an underscore after them.
  const fun = member.replace(/^_(run|run_all|retcode)_quiet$/, '$1').replace(/_$/, '');
  return { kind: folder === 'modules' ? 'functions' : 'states', name: `${module}.${fun}` };
}

/** The text of one of the stand-in's modules, and whether others are below it. */
export function moduleNamed(name: string): [source: string, isPackage: boolean] | undefined {
  if (/^salt\.(modules|states)\.[a-z]\w*$/.test(name)) return [anyModule, false];
  const isPackage = SOURCES[name] === '' || Object.keys(SOURCES).some((other) => other.startsWith(`${name}.`));
  return isPackage || name in SOURCES ? [SOURCES[name] ?? '', isPackage] : undefined;
}

const membersOf = (source: string): string[] =>
  source.match(/(?<=^(?:def|class) )\w+|(?<=^(?:\w+ = )*)\w+(?= = )|(?<=^from salt.utils.yaml import .*)\b\w+/gm) ?? [];

/** The modules of Salt's library that Python files can import, each with the names that it has here. */
export const STAND_IN: Readonly<Record<string, readonly string[]>> = Object.defineProperties(
  {},
  Object.fromEntries(
    Object.entries(SOURCES).map(([name, source]) => [name, { enumerable: true, get: () => membersOf(source) }]),
  ),
);
