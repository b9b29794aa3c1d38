// Ripieno in SuperCollider. Start `ripieno serve`, then evaluate this file. Cmd-period (Ctrl-period) ends it.
//
// It sounds the four voices, sends any MIDI keyboard back, and opens a window with the main controls.
// From your own code:   ~ripieno.(\tempo, 96);   ~ripieno.(\chord, "G7");   ~ripieno.(\preset, \waltz);   ~ripienoKey.(72, 90);
(
s.waitForBoot {
	var ripieno = NetAddr("127.0.0.1", ~ripienoPort ? 9400);
	var pans = (soprano: -0.4, alto: -0.15, tenor: 0.15, bass: 0.4);
	var sounding = Dictionary.new, controls = Dictionary.new, lastPong = -inf, present;
	var bus = Bus.audio(s, 2), room, window, status, chord, texture, song, sound, silence, listen, rows, menus;

	SynthDef(\ripienoVoice, { |out, freq = 440, amp = 0.1, pan = 0, gate = 1|
		var pipes = SinOsc.ar(freq * [1, 2, 3, 4, 6], 0, [1, 0.4, 0.15, 0.18, 0.05]).sum;
		var envelope = EnvGen.kr(Env.asr(0.025, 1, 0.15), gate, doneAction: 2);
		OffsetOut.ar(out, Pan2.ar(pipes * envelope * amp, pan));
	}).add;
	SynthDef(\ripienoRoom, { |in|
		var dry = In.ar(in, 2);
		Out.ar(0, FreeVerb2.ar(dry[0], dry[1], 0.25, 0.75, 0.5).tanh);
	}).add;
	s.sync;
	room = Synth.tail(s, \ripienoRoom, [\in, bus]);

	// Notes come early in time-tagged bundles, and scsynth places each on its sample.
	sound = { |voice, pitch, velocity, time|
		s.makeBundle(max(time - SystemClock.seconds, 0), {
			sounding.removeAt(voice) !? { |synth| synth.set(\gate, 0) };
			if(velocity > 0) {
				sounding[voice] = Synth(\ripienoVoice, [
					\out, bus, \freq, pitch.midicps, \amp, (velocity / 127) ** 1.4 * 0.2, \pan, pans[voice] ? 0
				]);
			};
		});
	};
	silence = { |time| sounding.keys.copy.do { |voice| sound.(voice, 0, 0, time) } };

	~ripieno = { |name ...values| ripieno.sendMsg("/ripieno/" ++ name, *values) };
	~ripienoKey = { |pitch, velocity|
		~ripieno.(\note, pitch, velocity);
		sound.(pitch, pitch, velocity, 0);
	};

	listen = { |name, action| OSCdef(("ripieno_" ++ name).asSymbol, action, "/ripieno/out/" ++ name) };
	listen.(\note, { |message, time| sound.(message[1], message[2], message[3], time) });
	listen.(\silence, { |message, time| silence.(time) });
	listen.(\pong, { lastPong = SystemClock.seconds });
	listen.(\error, { |message| ("Ripieno: " ++ message[1]).warn });
	listen.(\chord, { |message| defer { chord !? { chord.string = message[1] } } });
	listen.(\texture, { |message| defer { texture !? { texture.string = message[1] } } });
	listen.(\song, { |message| defer { song !? { song.string = message[1] } } });
	listen.(\param, { |message| defer { controls[message[1]].value(message[2]) } });

	MIDIdef.noteOn(\ripienoOn, { |velocity, pitch| ~ripienoKey.(pitch, velocity) });
	MIDIdef.noteOff(\ripienoOff, { |velocity, pitch| ~ripienoKey.(pitch, 0) });
	try {
		MIDIClient.init(verbose: false);
		MIDIClient.externalSources.reject { |source| (source.device ++ source.name).contains("Ripieno") }
		.do { |source, n| MIDIIn.connect(n, source) };
	} { "Ripieno: no MIDI here, so no keyboard.".postln };

	if(Platform.hasQt) {
		status = StaticText().string_("looking for the server");
		chord = StaticText().font_(Font(size: 22)).align_(\right);
		texture = StaticText().align_(\center);
		song = StaticText().fixedWidth_(90);
		rows = [
			[\novelty, 0, 1], [\tempo, 20, 300], [\density, 0, 1], [\temperature, 0.2, 2], [\dynamics, 0, 1],
			[\swing, 0, 1], [\chords_per_bar, 0, 4, 0.25], [\intro, 0, 32, 1], [\verses, 0, 99, 1]
		].collect { |row|
			var spec = ControlSpec(row[1], row[2], step: row[3] ? 0);
			var slider = Slider().orientation_(\horizontal).action_({ |view| ~ripieno.(row[0], spec.map(view.value)) });
			controls[row[0]] = { |value| slider.value = spec.unmap(value) };
			HLayout(StaticText().string_(row[0]).fixedWidth_(110), slider)
		};
		rows = rows.add(HLayout(*[\start, \stop, \cadence, \tap, \panic].collect { |name|
			Button().states_([[name.asString]]).action_({ ~ripieno.(name) })
		}));
		// Type, and press Return.
		rows = rows ++ [\song, \chords, \bar, \loop].collect { |name|
			var field = TextField().action_({ |view| ~ripieno.(name, view.string) });
			if([\song, \loop].includes(name)) { controls[name] = { |value| field.string = value.asString } };
			HLayout(StaticText().string_(name).fixedWidth_(110), field)
		};
		rows = rows.add(HLayout(song, *[\previous_song, \next_song].collect { |name|
			Button().states_([[name.asString]]).action_({ ~ripieno.(name) })
		}));
		menus = [
			\mode -> [\auto, \solo, \accompany, \answer, \duet],
			\texture -> [\auto, \chorale, \pad, \drone, \oompah, \arpeggio, \walking, \imitation],
			\dropout -> [\tune, \backing, \wait],
			\preset -> [\chorale, \still, \flowing, \curious, \wild, \reel, \jig, \waltz, \march, \jazz, \ambient, \fugue, \gallery]
		].collect { |row|
			var menu = PopUpMenu().items_(row.value).allowsReselection_(true).action_({ |view| ~ripieno.(row.key, view.item) });
			// A preset is no parameter, so the server has no value to show for it.
			if(row.key != \preset) { controls[row.key] = { |value| menu.value = row.value.indexOf(value) } };
			HLayout(StaticText().string_(row.key).fixedWidth_(110), menu)
		};
		window = Window("Ripieno", Rect(100, 100, 460, 640)).layout_(VLayout(HLayout(status, texture, chord), *(menus ++ rows))).front;
		CmdPeriod.doOnce { window.close };
	};
	CmdPeriod.doOnce { ~ripieno.(\unsubscribe, NetAddr.langPort); bus.free };

	// Subscribing again each second costs nothing, and finds a server that has restarted.
	fork {
		loop {
			var there;
			~ripieno.(\subscribe, NetAddr.langPort, "bundles");
			~ripieno.(\ping);
			1.wait;
			there = SystemClock.seconds - lastPong < 2.5;
			if(there != present) {
				var text = if(there, "connected", "no server: run `ripieno serve`");
				present = there;
				("Ripieno: " ++ text).postln;
				defer { status !? { status.string = text } };
				if(there) { controls.keys.do { |name| ~ripieno.(name) } } { silence.(0) };
			};
		}
	};
};
)
