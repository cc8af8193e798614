# Model-written, from no data set. `phrases.py` explains the notation.
lists:
  weekday: Montag; Dienstag; Mittwoch; Donnerstag; Freitag; Samstag; Sonntag
  month: Januar; Februar; März; April; Mai; Juni; Juli; August; September; Oktober; November; Dezember
  date: |
    <weekday>; <weekday>; (nächsten|diesen|kommenden) <weekday>; <weekday> nächster Woche; heute; morgen; morgen; übermorgen; <1-28>. <month>
    <1-28>. <month> <2024-2031>; <1-28>.<1-12>.(<2024-2031>|); <weekday>, <1-28>. <month>; in <count> (Tagen|Wochen); nächste Woche
  hour: <1-12>; <8-20>; eins; zwei; drei; vier; fünf; sechs; sieben; acht; neun; zehn; elf; zwölf
  sure_time: <hour> Uhr; <hour> Uhr; <7-22>:(00|15|30|45)( Uhr|); <8-20> Uhr (15|30); (halb|Viertel nach|Viertel vor) <hour>; <hour> Uhr (morgens|abends|nachmittags); mittags
  time: <sure_time>; <sure_time>; <hour>
  count: <1-9>; <1-30>; zwei; zwei; drei; vier; fünf; sechs; acht; zehn; zwölf; zwanzig
  number: <count>; <count>; <count>; <10-999>; <1-99>,<10-99>
  money: (<5-2000>|<1-500>,<10-99>|fünfzig|hundert|zweihundert|tausend) (Euro|Euro|€|Franken|Dollar); <5-999>€
  unit: Personen; Personen; Leute; Gäste; Erwachsene; Kinder; Tickets; Karten; Plätze; Zimmer; Nächte; Tage; Wochen; Stunden; Stück
  thing: |
    einen Termin; einen Tisch; ein Zimmer; ein Hotel; einen Flug; ein Taxi; eine Fahrkarte; eine Wohnung; eine Pizza; eine Überweisung; einen Arzt
    meine Karte; meinen Termin; meine Bestellung; einen Mietwagen; eine Reparatur; ein Konto; meine Buchung; einen Film; ein Paket
  verb: buchen; buchen; reservieren; finden; bestellen; kaufen; vereinbaren; machen; ändern; verschieben; absagen; sperren; prüfen; mieten; sehen
  want: ich möchte; ich will; ich würde gern; ich muss; kann ich; können Sie; kannst du; könnten Sie mir; bitte; wie kann ich
  hello: ; ; ; ; Hallo,; Guten Tag,; Hi,; Moment,; Übrigens,
  please: ; ; ; ; ; , bitte; bitte; , danke; wenn möglich
  end: ; ; .; .; !
  opening: ; ; ; ; ; Ja,; Äh,; Also,; Gut,; Hm,
  fixing: Nein,; Nein,; Nein.; Doch lieber; Moment,; Entschuldigung,; Ach nein,; Ja, aber; Stopp,; Das ist falsch.; Nee,; Eigentlich
  choose: ich möchte; ich nehme; lieber; sagen wir; ich dachte an; ich meinte; es ist; machen Sie; am besten; vielleicht; ändern Sie das auf; gerne
  fine: passt; passt mir gut; wäre gut; ist in Ordnung; wäre mir lieber; klingt gut
  field: der Name; das Datum; der Tag; die Uhrzeit; das Ziel; die Stadt; die Adresse; der Betrag; der Empfänger
  when: am {date}; {date}; (um|um|gegen|ab) {time}; (am |){date} um {time}; {date} {time:sure_time}; (von|vom) {date} bis {date}; für {date}
  where: (in|nach|von|aus|bei) {city}; von {city} nach {city}; (im|zum|ins|zur) {venue}; im {venue} in {city}
  many: für {number} <unit>; für {number} <unit>; für {number}; mit {number} <unit>
  detail: <when>; <when>; <where>; <where>; <many>; (bei|an|für) {person}; über {money}
  any: "{person}; {city}; {venue}; {title}; {date}; {date}; {time:sure_time}; {number} <unit>; {number}; {money}"
  name: "{person}; {person}; {city}; {venue}; {title}"
  statement: |
    <choose> <any>; <choose> <detail>; <any> <fine>; <field> ist <any>; ich (möchte|will|würde gern) <detail> (kommen|fahren|anreisen|essen|buchen)
    (ich fahre|ich komme|wir reisen|ich wohne|es geht|geht es|haben Sie etwas) <detail>; (wir sind|ich brauche|nur) {number}( <unit>|); <detail>; <detail> <detail>
    (ich heiße|mein Name ist|ich bin|hier ist|auf den Namen|der Name lautet) {person}; (überweise|sende|schick) {money}( an {person}|)
    (meine|die) (Kontonummer|Kundennummer|Bestellnummer) (ist|lautet) {code}; nicht <any>, sondern <any>; (spiel|zeig mir) {title}; (es|er|sie) heißt <name>
  topic: die Inflation; das Wetter auf dem Mars; Parkplätze; Gebühren; die Öffnungszeiten; Fußball; Steuern; die Versicherung; Hunde; Datenschutz
  "yes": ja; ja; ja; jawohl; jo; genau; klar; gern; gerne; okay; ok; richtig; stimmt; einverstanden; sicher; natürlich; perfekt; ja bitte
  good: das passt; das stimmt; das ist richtig; klingt gut; in Ordnung; machen Sie das; bitte buchen; ich bestätige; alles korrekt; so ist es gut; passt so
  "no": nein; nein; nein; nee; nö; auf keinen Fall; lieber nicht; niemals; nein danke
  bad: das stimmt nicht; das ist falsch; das passt nicht; bitte nicht buchen; das will ich nicht; noch nicht; das geht nicht; so nicht; kein Interesse
  halt: abbrechen; aufhören; stoppen; das abbrechen; alles abbrechen; beenden; das lassen
  staff: einem Menschen; einem Mitarbeiter; einer echten Person; jemandem; dem Kundendienst; einer Beraterin

acts:
  inform:
    count: 850
    lines: |
      <opening> <statement><please><end>; <opening> <statement><please><end>; <fixing> <statement><end>; <fixing> <any><please><end>; <any>; <name>
      <opening> <any><please><end>; <statement> und <statement><end>; (wie wäre es mit|geht auch) <any>?
  choice:
    count: 30
    lines: (eine Kontrolle|vegetarisch|die große|blau|Zahnreinigung|per E-Mail|Halsschmerzen|zweite Klasse|sie wurde gestohlen)( bitte|)
  request:
    count: 300
    lines: |
      <hello> <want> <thing> <verb><end>; <hello> <want> <thing> <detail>( <detail>|) <verb><end>; <hello> ich (brauche|suche|hätte gern) <thing>( <detail>|)<end>
      <want> ({money}|Geld)( an {person}|) (überweisen|senden)<end>; ich habe <thing> verloren; <want> <thing> <verb> und <thing> <verb>
  question:
    count: 130
    lines: |
      (was ist|was wissen Sie über|erklär mir|gibt es|wie funktioniert|was kostet) <topic>(?|); (wo|wann|warum) (ist|war|gibt es) (der Eingang|der Krieg|Ebbe|<topic>)(?|)
      wer hat (das Telefon erfunden|gestern gewonnen)(?|); wie (hoch|alt|weit|teuer) ist (der Mond|die Zugspitze|das)(?|); (kann|muss) ich (bar zahlen|meinen Hund mitbringen)(?|)
  chitchat:
    count: 50
    lines: |
      (hallo|guten Tag|guten Morgen|moin|servus|hi)(|!); wie geht('s| es dir| es Ihnen)(?|); (wer bist du|bist du ein Roboter|wie heißt du)(?|); erzähl einen Witz
      (danke|vielen Dank|danke schön|tschüss|auf Wiedersehen|einen Moment|schönes Wetter heute|du bist super)(|!)
  affirm:
    count: 100
    lines: <yes><end>; <yes>, <good><end>; <good><end>; <yes>, danke<end>; kein Problem
  deny:
    count: 70
    lines: <no><end>; <no>, <bad><end>; <bad><end>
  cancel:
    count: 70
    lines: |
      (bitte |)<halt><end>; (ich möchte|ich will|können wir) <halt><end>; (stopp|Abbruch|vergiss es|vergessen Sie es|egal|lass es|schon gut|Schluss|hör auf)<end>
      ich habe es mir anders überlegt; ich will doch nicht mehr; das hat sich erledigt
  skip:
    count: 25
    lines: (überspringen|nächste Frage|weiter|weiß ich nicht|keine Ahnung|das möchte ich nicht sagen|können wir das überspringen)<end>
  repeat:
    count: 25
    lines: (wie bitte|noch einmal bitte|können Sie das wiederholen|was war die Frage|wiederhole das|was hast du gesagt)(?|)
  handoff:
    count: 30
    lines: (ich möchte|kann ich|ich will) mit <staff> (sprechen|reden)<end>; verbinden Sie mich mit <staff>; Mitarbeiter bitte

words:
  "yes": "ja|jawohl|jo|jep|genau|klar|gerne?|ok|okay|richtig|stimmt|einverstanden|sicher|natürlich|true"
  "no": "nein|nee|nö|false"
  negation: "nein|nee|nö|nicht|nichts|nie|niemals|kein\\w*|ohne|falsch"
  harmless_negation: "kein problem|warum nicht|nichts dagegen|macht (mir )?nichts"
  hedge: "aber|allerdings|jedoch|falls|wenn|vielleicht|moment|außer|lieber|stattdessen|ändern|später|erst|vorher"
  correction: "nein|nee|nicht|doch|lieber|eigentlich|entschuldigung|moment|stattdessen|änder\\w+|meinte|falsch|sondern|aber"
  changing: "falsch|änder\\w+|andere[nrs]?|stimmt nicht|korrigier\\w+"
  bounding: "nach|vor|außer|(später|früher) als"
  approving: "gut|prima|super|perfekt|passt|ordnung|korrekt|bestätige|machen sie|buchen|kein problem|👍"
  inquiring: "(ist|sind|wird|gibt|was|wann|wo|warum|wer|welche\\w*|wie|darf|muss|habe?n?|kostet)(?! (wäre|ist mit|sieht))"
  supposing: "(wenn|falls) ich|wie kann ich"
  offering: "ok|möglich|frei|geht|passt|noch|etwas|vielleicht|stattdessen|es|gibt"
  on_behalf: "für|auf|unter|namen?"
  wishing: "möchten?|will|wollen|brauchen?|gerne?|bitte"
  polite: "(kann|könnte|darf) ich|können (sie|wir)|kannst du"
  neutral: "das|es|ist|so|mir|uns|für|mich|ich|wir|sie|sehr|alles|dann|und|danke|vielen|dank|schön|bitte|klingt|in|wäre|den|termin"
  declining: "behalten|lassen|lass es"
  waiting: "(einen|ein) (moment|augenblick)|sekunde|ich (schaue|überlege)"
  unsuitable: "(ist|geht|passt) (zu|nicht)"
  relative: "mehr|weniger|später|früher"
  scaling: "(hälfte|drittel|viertel) von|doppelte von|(weniger|mehr) als|unter|über|mindestens|höchstens|bis zu"
  scaled: "cents?|rappen|prozent|%|mal"
  minus: "minus"
  instead: "stattdessen|lieber"
  one: "(nur|genau) eine?n?"
  urging: "mach\\w*|bestätig\\w*|buchen"
  firm_yes: "ja|genau|richtig"
  zero: "keine?|ohne"
  accompanying: "mit|bei"
  datelike: "nächste[nr]?|diese[nr]?|woche|morgen|heute|oder|um|am"
  rejected: "nicht|statt|anstatt|außer"
  cancelling: "(das|alles) abbrechen|vergiss es|^\\W*(abbrechen|abbruch|stopp?|aufhören|beenden|schluss)\\W*$"
  from: "von|vom|ab|aus|abfahrt\\w*|abflug\\w*|start\\w*|anreise\\w*|beginn\\w*|meinem"
  to: "nach|bis|zum|zur|an|ziel\\w*|ankunft\\w*|abreise\\w*|ende|rück\\w+|empfänger\\w*|wohin"
  by_the_way: "übrigens|noch eine frage"
  clause_end: "und dann|und auch|und|dann|aber|außerdem|danach"
  small: "der|die|das|den|dem|des|eine?[nmrs]?|von|für|zu|in|im|am|an|um|oder|und|ist|sind|es|welche[nmrs]?|was|wer|wo|wann|wie|ob|sie|ihre?[nmr]?|ich|meine?[nm]?|mir|wir|möchten?|wollen|soll|kann|haben|mit|bitte|viele?|name"
  lead_in: "ich (möchte|will|brauche|nehme|hätte gerne?|meinte)|(es|das) ist|lieber|vielleicht|äh+m?|also|ja|nein|bitte"
  tail: "bitte|danke|wäre gut|passt"
  informing: "\\w*(zeigen|zeigt|prüfen|abfragen|abrufen|suchen|finden|auskunft|status|stand)"
  weekdays: "montag|dienstag|mittwoch|donnerstag|freitag|samstag|sonntag"
  naming: "namen?"
  labelling: "namen?|titel|bezeichnung"
  calling: "namens|mit dem titel"
  shifting: "(über)?nächste[nr]?|letzte[nr]?|kommende[nr]?"
  undoing: "absagen|stornier\\w+|abbrechen|löschen"
  confirming: "bestätig\\w+|sicher|einverstanden|zustimm\\w+"
  asking: ""
  requesting: "Ich möchte"
  at: "um"
  ordinals: ["erste[nrs]?", "zweite[nrs]?", "dritte[nrs]?"]
  kinds:
    email: "e-?mail\\w*"
    phone: "telefon\\w*|handy\\w*"
    code: "\\w+nummer|iban|pin|postleitzahl|plz"
    number: "anzahl|wie viele|alter|personen"
    money: "betrag|preis|budget|summe|wie viel"
    datetime: "datum und uhrzeit|tag und uhrzeit"
    time: "uhrzeit|uhr|zeit"
    date: "\\w*datum|tag|wann"
    duration: "dauer|wie lange"
    free: "grund|warum|nachricht|kommentar|beschwerde|beschreibung|anliegen|problem"
    address: "\\w*adresse|anschrift|straße"
    city: "stadt|land|region|ort"
    place: "ziel\\w*|wohin|wo"
    title: "lied|film|veranstaltung|konzert|titel|produkt"
    venue: "hotel|restaurant|geschäft|praxis|filiale|firma"
    provider: "\\w*arzt|\\w*ärztin|friseur\\w*"
    person: "empfänger\\w*|patient\\w*|kunde|gast|wer|wen|heißen|(vor|nach)name|namen"
  units: ["person(en)?|leute|gäste|tickets?|karten?|plätze", "tage?n?|nächte|nacht", "schlafzimmer|betten", "bäder", "zimmer",
    "erwachsene[nr]?", "kind(er)?n?"]
