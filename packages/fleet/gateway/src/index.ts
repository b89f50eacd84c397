import type { Value } from '@saltern/values';
import { fileCommands } from './commands/files.ts';
import { mineCommands } from './commands/mine.ts';
import { pillarCommands } from './commands/pillar.ts';
import { reportCommands } from './commands/reports.ts';
import { Complaints } from './complaints.ts';
import type { GatewayOptions } from './parts.ts';
import { PublishPort } from './publish-port.ts';
import { requestPort } from './request-port.ts';
import { Roster } from './roster.ts';
import type { SaltMinion } from './salt-minion.ts';
import { signIns } from './sign-in.ts';
import { openPort } from './wire/port.ts';
import { MasterPair } from './wire/rsa.ts';

/** Opens Salt's two ports, and gives how to close them. */
export async function openGateway(options: GatewayOptions): Promise<() => Promise<void>> {
  const { interface: address, ipv6, publish_port, ret_port } = options.config.settings;
  const complaints = new Complaints(options.log);
  const parts = { ...options, complaints, pair: new MasterPair(options.key) };
  const roster = new Roster(parts);
  const publishing = new PublishPort(parts, roster);

  function onAnswer(minion: SaltMinion, jid: string, answer: Value): void {
    publishing.onAnswer(minion, jid, answer);
    minion.daemon?.onAnswer(jid, answer);
  }
  const commands = {
    ...fileCommands(parts),
    ...pillarCommands(parts),
    ...mineCommands,
    ...reportCommands(parts, onAnswer),
  };
  const signIn = signIns(parts, roster, (minion, from) => publishing.onSignIn(minion, from));

  const host = address === '0.0.0.0' && ipv6 ? '::' : address;
  const closers: (() => Promise<void>)[] = [];
  const close = async (): Promise<void> => {
    await Promise.all(closers.map((closePort) => closePort()));
    roster.close();
    complaints.endPeriod();
  };
  try {
    closers.push(await openPort(host, ret_port, complaints, requestPort({ ...parts, roster, commands, signIn })));
    closers.push(await openPort(host, publish_port, complaints, (visitor) => publishing.receive(visitor)));
  } catch (error) {
    await close();
    throw error;
  }
  options.log.info(`The Salt gateway is open on ${host}, ports ${publish_port} and ${ret_port}`);
  return close;
}
