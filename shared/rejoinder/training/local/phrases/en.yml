# Model-written, from no data set. `phrases.py` explains the notation.
lists:
  weekday: Monday; Tuesday; Wednesday; Thursday; Friday; Saturday; Sunday; Mon; Tues; Thurs; Fri
  month: January; February; March; April; May; June; July; August; September; October; November; December; Jan; Sept; Dec
  nth: <4-20>th; <4-20>th; 1st; 2nd; 3rd; 21st; 22nd; 23rd; <24-30>th; 31st; first; second; third; fifth; tenth; twelfth; twentieth
  date: |
    <weekday>; <weekday>; (next|this|this coming) <weekday>; <weekday> (next|this) week; today; tomorrow; tomorrow; later today; tonight
    (the |)day after tomorrow; <month> <nth>; <month> <nth>; <month> <1-28>(, <2024-2031>|); the <nth>; (the |)<nth> of <month>
    (the |)<nth> of (this|next) month; <1-28> <month>; <weekday>(,|) (the <nth>|<month> <nth>|<1-28> <month>); in <count> (days|weeks)
    <1-12>/<1-28>(/<2024-2031>|); <10-28>(-|/|.)<10-12>(-|/|.)<2024-2031>; <2024-2031>-<10-12>-<10-28>; next week; this weekend
  hour: <1-12>; <1-12>; <1-12>; one; two; three; four; five; six; seven; eight; nine; ten; eleven; twelve
  clock: <1-12>:(00|15|30|45|10|20|50)
  daypart: morning; afternoon; evening; night
  time: |
    <hour>; <hour> (am|pm); <1-12>(am|pm); <clock>; <clock> (am|pm|a.m.|p.m.); <clock>(am|pm); <13-23>:(00|15|30|45); 0<6-9>:(00|30)
    (<hour>|<clock>) in the <daypart>; <hour> o('|'|"|)clock( in the <daypart>|); <daypart> (<1-12>|<clock>); noon; midday; <1-12>.30( pm|)
    (half past|quarter past|quarter to|ten past|twenty to) <hour>( in the <daypart>|); <hour> (thirty|fifteen); <hour> at night
  sure_time: |
    <hour> (am|pm); <1-12>(am|pm); <clock>; <clock> (am|pm); <13-23>:(00|15|30|45); (<hour>|<clock>) in the <daypart>; noon
    <hour> o('|")clock( in the <daypart>|); <daypart> (<1-12>|<clock>); (half past|quarter past|quarter to) <hour>( in the <daypart>|)
  count: <1-9>; <1-9>; <1-30>; one; one; two; two; three; four; five; six; seven; eight; nine; ten; twelve; fifteen; twenty
  number: <count>; <count>; <count>; <count>; <10-999>; <1-99>.<10-99>
  sum: |
    <5-999>; <10-2000>; <1-9>,<100-999>; <1-500>.<10-99>; (twenty|fifty|eighty|ninety five); (one|two|five|eight) hundred( and (ten|forty|sixty)|)
    (one|two|a) thousand( (two|six|nine) hundred|)( and (twenty|fifty|seventy)|)
  money: ($|$|£|€)(<5-2000>|<1-9>,<100-999>|<1-500>.<10-99>); <sum> (dollars|dollars|bucks|bucks|euros|pounds|quid|USD|rupees); <5-999>($|€)
  unit: |
    people; people; person; persons; guests; adults; children; passengers; tickets; tickets; seats; rooms; nights; days; days; weeks; hours
    bedrooms; beds; bathrooms; bags; boxes; items; pizzas; copies; stars; of us; of them; years; kilos; stops; ticket; room; day
  thing: |
    flight; train; train ticket; ferry; coach; bus; ride; cab; taxi; rental car; hotel; room; house; flat; apartment; table; restaurant
    appointment; doctor; dentist; therapist; haircut; stylist; vet; plumber; repair; delivery; parcel; order; pizza; refund; payment; transfer
    movie; film; song; album; podcast; concert; game; show; event; ticket; tour; meeting; alarm; reminder; visit; reservation; booking
    card; account; loan; subscription; password; invoice; contact; payee; policy; claim; prescription; class; parking space
  verb: |
    book; book; reserve; find; get; order; buy; schedule; arrange; make; set up; look for; search for; rent; request; add; open; renew
    check; play; watch; send; pay; move; change; reschedule; cancel; block; return; track; report; update; remove; see; call
  want: |
    I want to; I'd like to; I would like to; I need to; I wish to; can you; could you; can you please; please; can I; help me; let's
    could you help me; I'm trying to; I'm hoping to; I have to; will you; would you; I wanna; is it possible to; how do I; I'm looking to;
  hello: ; ; ; ; ; Hi,; Hello!; Hey,; Good morning.; Also,; Oh, and; Before that,; First,; Wait,
  story: |
    My car broke down.; I'm going away for a bit.; It's my sister's birthday soon.; I'm bored.; I have some time off.; My back hurts.
    We are moving house.; I owe a friend some cash.; I forgot to do this earlier.; My family is visiting.; I've had a long week.
  please: ; ; ; ; ; ; , please; please; for me; , thanks; if possible; then; I think; instead; if you can
  end: ; ; .; .; .; !
  opening: ; ; ; ; ; ; ; Yes,; Yeah,; Um,; Oh,; Well,; OK,; Sure,; Hmm,; Yes.; Right,
  fixing: |
    No,; No,; No.; Actually,; Actually; Sorry,; Wait,; No, sorry,; Oops,; On second thoughts,; Not quite.; That's wrong.; Yes, but; OK but
    I changed my mind.; My mistake,; Hold on,; Nope,; No, actually; Change of plan:; Scratch that,; I made a mistake.; Almost,
  choose: |
    I want; I'd like; I would like; I prefer; make it; make that; let's do; let's go with; let's say; how about; what about; try; it's; it is
    I was thinking; I'm thinking of; I meant; it should be; change it to; change that to; switch to; go with; I'll take; maybe; put; use; I said
  fine: is fine; would be great; works for me; sounds good; is good; will do; would be best; suits me; is what I want; should work; is the one
  field: |
    name; date; day; time; destination; city; address; location; place; amount; number; title; recipient; start date; departure; pickup
    <thing>; <thing> name; name of the <thing>
  going: |
    I'm going; I am heading; I'm headed; I want to go; we're travelling; I need to get; take me; I'll be flying; I'd like to travel; we are driving
    I have to go; it's going; deliver it; drop me off; I will be moving
  leaving: I'm leaving; I'll be departing; we start; I'm coming; pick me up; I am travelling; I want to leave; we set off; starting; leaving
  act: |
    leave; arrive; check in; check out; come in; start; go; travel; be there; pick it up; come back; eat; meet; see it; have it; do it; get there
  when: |
    (on|on|for) {date}; {date}; (at|at|around|for|by) {time}; {date} at {time}; on {date} at {time}; at {time} (on |){date}; {date} {time:sure_time}
    from {date} (to|until|till) {date}; between {time} and {time}; starting {date}
  where: (in|in|near|around|close to) {city}; in the {city} area; (at|at|to) (the |){venue}; at {venue} in {city}; to {city}; from {city}; from {city} to {city}; to {city} from {city}
  many: for {number} <unit>; for {number} <unit>; for {number}; with {number} <unit>; for a (group|party) of {number}; for (just|only) {number} <unit>
  which: (called|named) ({title}|{venue}|{person}); with {person}; (to|for) {person}; (to|for) {title}; by {person}; (for|of|under) {money}
  detail: <when>; <when>; <where>; <where>; <many>; <which>
  any: "{person}; {city}; {venue}; {venue}; {title}; {title}; {date}; {time:sure_time}; {number} <unit>; {number}; {money}"
  name: "{person}; {city}; {venue}; {venue}; {title}; {title}"
  remark: |
    I've heard good things.; That's where I live.; It's my favourite.; I hope that's possible.; Can you check?; Is that available?; That would help.
    I go there often.; He is a friend of mine.; She's expecting it.; I really like that one.; Please look there.; Can you book it?; Nothing fancy.
  statement: |
    <choose> <any>; <choose> <any>; <choose> <name>; <any> <fine>; <name> <fine>; (the|my) <field> (is|will be|should be|would be) <any>
    (change|set|move|switch) the <field> to <any>; <any> is the <field>; (it's|it is|the <thing> is) (called|named) <name>
    <going> to ({city}|{venue}|the {venue})( <when>| <many>|); <going> to ({city}|{venue}); <leaving> (from |from |){city}( <when>| and <going> to {city}|)
    (I want to|I'd like to|I need to|we will|I plan to|let's|can I|I'm going to) <act> <when>; (I'd like to|I want to|we'll) (stay|eat|go|meet|be) <where>
    (I want to|I'd like to|please|can you|let me) (see|hear|watch|play|visit|try|listen to|put on|book|check|rent) (the <thing> |)<name>
    (look|search|check|find something|find one|try looking|I'm looking|I'm looking for a <thing>|I live|we are|I'll be|it's) <where>
    (is there anything|do you have anything|anything|are there any openings|is it available|can you do|see if it's free) <when>
    (I need|I want|we need|get me|just|only|there will be|there are|we are|it's for|I'd like|book|reserve|it should have) {number}( <unit>|)
    (book it|make it|reserve it|I need it|it's|it will be|schedule it|set it|I want the <thing>|make the <thing>|the <thing> is) <detail>( <detail>|)
    (send|transfer|pay|give|move) ({money}|{number}|it|the money|them) to (my (friend|brother|mum|landlord) |){person}( from my (savings|current) account|)
    (send|transfer|pay|I want to send|I'd like to transfer|about|it comes to|my budget is) ({money}|{money}|{number}); (to|for|with|it's for|it goes to) {person}
    (my name is|my name's|I'm|I am|this is|it's|call me|the name is|under|put it under|his name is|her name is|they are called) {person}
    (my|the) (account|order|card|booking|reference|customer|policy) (number|code|id) is {code}; (it's|it is|use|number) {code}
    <detail>; <detail>; <detail> <detail>; <any>, not <any>; not <any>(,| but) <any>; the ({title}|{venue}) (<thing>|one); {title} by {person}
    (I need|I want|I'm after|I'm looking for) (a|the) <thing> <detail>; I (like|love|am interested in|have heard of|fancy|feel like) <name>
    (send it|pay it|it goes) to {person}'s (savings |current |)account; (try|book|check|play|use|take) <name>; <name> is my (choice|pick|favourite)
    (the|a) <thing> (is |called |named |)({venue}|{person}|{title}); (at|to|in) the ({venue}|{title}) (<thing>|place); this (morning|evening) at {time}
    not {date:weekday}(,|, but|) {date:weekday}; {date:weekday} (not|instead of|or|rather than) {date:weekday}; {date:weekday} at {time}; make it {time:hour}
    (just|only) the {number} of us; (use|from|to|on|in) (my|the|their|her) (savings|main|other|business|small|kitchen|work) (account|one|device|card)
  kind: |
    pepperoni; a check-up; economy; a window seat; vegetarian; the large one; blue; a cleaning; Italian food; comedy; a flat tyre; by e-mail
    standard delivery; the premium plan; a sore throat; credit card; rent; something cheap; jazz; medium; it was stolen; it arrived broken
  topic: |
    inflation; the moon; dinosaurs; interest rates; climate change; the election; vitamin D; black holes; bitcoin; football; the Romans; sleep
    coffee; taxes; electric cars; the stock market; allergies; volcanoes; chess; my credit score; the ozone layer; sharks; engine oil; the news
    <common>; <common>; <common> <common>; the <common> of <common>; my <common>; a <common>; <common> <common>; the <common> <common>
    overdraft fees; insurance; parking; your opening hours; the cancellation policy; wheelchair access; data protection; warranties; pets
  "yes": |
    yes; yes; yes; yeah; yep; yup; sure; ok; okay; correct; right; exactly; absolutely; of course; definitely; certainly; alright; indeed; confirmed
    perfect; great; fine; good; y; aye; yes please; sure thing; uh huh; true; agreed; excellent
  good: |
    that's right; that is correct; that's it; that works; that works for me; that's fine; that's perfect; sounds good; that sounds great; looks good
    go ahead; do it; book it; please do; please proceed; I confirm; that's what I want; all correct; it's fine; you have it right; that will do
    that would be lovely; I'm happy with that; I'm fine with that; I agree; that suits me; let's do it; carry on; all good; it is okay; send it; spot on
  thanks: thanks; thank you; please; thanks a lot; that's all; cheers; thank you very much
  "no": no; no; no; nope; nah; no way; not really; negative; not at all; n; definitely not; absolutely not; of course not; false; never
  bad: |
    that's wrong; that is not right; that's not correct; that's incorrect; that doesn't work; that won't work for me; don't do it; do not book it
    I don't think so; not now; not yet; I'd rather not; that's not what I said; that's not what I want; I disagree; it's not okay; not good; I refuse
    don't go ahead; don't send it; I can't confirm that; you got it wrong; maybe later; I'm not happy with that; better not; I decline
  halt: |
    cancel; cancel; stop; abort; quit; exit; cancel (it|that|this|everything|the request|the whole thing); stop (it|this|that|talking|asking|here)
    (abort|end|drop|scrap|discard|terminate|abandon|undo|withdraw|revoke|void|delete|scratch|ditch|nullify|annul|halt|kill|erase)( it| that| this| the process|)
    call it off; give up; forget (it|that|about it|the whole thing); leave it; be quiet; back out; not do this
  stop: |
    <halt>; <halt>; never mind; nevermind; never mind that; I changed my mind; I don't want (to do this|this|it) (any more|anymore); enough; that's enough
    I no longer need (it|this); don't bother; shut up; silence; hush; no more questions; don't (continue|go on|say any more); I'm done with this
  staff: a human; a person; a real person; an agent; someone; a human being; your manager; a member of staff; an advisor; customer support; reception

# How many sentences to draw for each act, and from what.
acts:
  inform:
    count: 3300
    lines: |
      <opening> <statement><please><end>; <opening> <statement><please><end>; <opening> <statement><please><end>; <statement><end>
      <fixing> <statement><please><end>; <fixing> <any><please><end>; <opening> <any><please><end>; <name>(.|); <any>; {code}
      <opening> <statement>(.|, and| and|,) <statement><end>; <opening> <statement>. <remark>; (what about|how about|can we do|could it be) <any>?
  choice:
    count: 110
    lines: <kind>; <opening> <choose> <kind><please><end>; <kind> please
  request:
    count: 950
    lines: |
      <hello> <want> <verb> (a|a|an|my|some|the) <thing><please>(.|?|); <hello> <want> <verb> (a|my|me a) <thing> <detail>( <detail>|)(.|?|)
      <hello> <want> <verb> (a|an) <thing> <detail>( <detail>|)(.|?|); <hello> I (need|want|would like|am looking for) (a|an) <thing>( <detail>|)<end>
      <story> <want> <verb> a <thing>( <detail>|)(.|?); <hello> <want> <verb> a <thing>. <statement>.; <want> <verb> {number} <unit> <detail>.
      <hello> I need (help with|help finding|help booking) a <thing>(. Can you help?|.|); <verb> (a|my) <thing>; <thing> please
      <hello> <want> (send|transfer) (money|some money|{money})( to {person}|)<end>; <want> (listen to|hear|watch) (some music|something|{title})<end>
      (play|put on|show|find) ({title}|{title} by {person})( on (my|the) (phone|speaker|screen)|)<please><end>; <hello> I (need|want) a <thing> to ({venue}|{city})<end>
      I (need|want|have|would like) to (see|visit|speak to) (a|the|my) (doctor|dentist|nurse|vet|lawyer|mechanic|specialist)<end>; book me in <when>
      I (lost|can't find|have a problem with) my <thing>; I think my <thing> (was stolen|is broken|is late); <want> <verb> a <thing> and <verb> a <thing>
  question:
    count: 640
    lines: |
      (what is|what's|tell me about|explain|what do you know about|can you tell me about|I have a question about|any news on) <topic>(?|)
      (how does|why does) <topic> (work|matter|change|happen)(?|); (is|are) <topic> (safe|real|legal|dangerous|free|included|allowed|expensive)(?|)
      (who|which country|which team|what company) (won|invented|discovered|owns|makes|started|has the most) (the cup|it|the telephone|gold|medals|<topic>)(?|)
      how (many|much|long|far|old|big|often|tall) (is|are|does it take to get to|do I need for) (<topic>|a mile|the sun|an elephant|Everest)(?|)
      (where|when) (is|was|are|do I find|can I get|did they build) (the entrance|the toilet|the war|the pyramids|the fuse box|<topic>|the next eclipse)(?|)
      (do you|does it|can I|will I|should I) (take|accept|have|offer|bring|need|pay for|charge for) (cash|dogs|insurance|wifi|a deposit|a referral|<topic>)(?|)
      (are there any|is there a|what are the|how much are the) (fees|fee|charges|limits|rules|costs) (for|to <verb>) (a <thing>|<topic>)(?|)
      what (happens|will happen) (if I miss|if I'm late for|to|after) my <thing>(?|); why do you (need|ask|want to know) (that|this|my name)(?|)
      how (do you|can we|do people|would I) (spell|cook|fix|say|clean|solve|grow|remove) (rice|a stain|this word|poverty|a leak|tomatoes|a puzzle)(?|)
      (give me|show me|read me|find|look up|I want to know) (a recipe for soup|the latest headlines|the score|facts about <topic>|the meaning of life|a synonym for big)
      (turn on|turn off|dim|lock|start|mute|water) (the lights|the oven|the door|my phone|the plants|the heating); (let me know|warn me|tell me) (when|if) <topic> changes
      (are there any|how are the|what are the|is there) (jobs|<common>|<common> <common>|laws about <common>) in {city}(?|); who (is|was) {person}(?|); how big is {city}(?|)
      I (have|had|got) a (quick |)question (on|about|regarding) (<topic>|my <thing>|<common> <thing>s); what (can you do|do you do|can I ask you|services do you offer)(?|)
      <yes>, (how much does it cost|how long does it take|what do I need|is it free|where is it)?
      what (does|do) (that|this|APR|these words) mean(?|); (what's|what is) the (price|difference|point|capital|population|size) of (<topic>|a <thing>|Peru)(?|)
  chitchat:
    count: 150
    lines: |
      (hi|hello|hey|hiya|good morning|good evening|hello there|hey there)(|!|,|.); how are you( doing| today|)(?|); (who|what) are you(?|); what's your name(?|)
      are you (a bot|a robot|real|human|there|happy)(?|); tell me (a joke|something funny|a story); (nice|lovely|awful) (day|weather) today; lol; haha; hmm; erm
      (you're|you are) (great|funny|useless|so slow|very kind); I'm (bored|tired|so happy|nervous|hungry); do you (like|dream of) (music|cats|your job)(?|)
      (thanks|thank you|thanks a lot|cheers|many thanks)(|!|.); (bye|goodbye|see you|good night|have a nice day)(|!); (one moment|hold on|wait a second|let me think|let me check)
      who made you(?|); what's up; how old are you(?|); sorry about that; my cat is on the keyboard; I love you; this is taking forever
  affirm:
    count: 420
    lines: |
      <yes><end>; <yes><end>; <yes>(,|.|!|) <good><end>; <yes>(,|.|) <good>(,|.) <thanks><end>; <good><end>; <good>(,|.) <thanks><end>; <yes>(,|) <thanks><end>
      <yes>(,|.) (it|that|this|everything) (is|seems|looks|sounds|will be|would be) (good|fine|right|great|okay|perfect|correct)( for me| to me| with me|)<end>
      <yes>, <good>. <good>.; (a|the) (shared|small|direct|standard|extra) (one|option|<thing>) <fine><end>; I don't mind( that| at all| sharing|)<end>
      (no problem|why not|no objections)<end>; <yes>, I (really need it|can't wait|have one|do|am|would|will)<end>
  deny:
    count: 190
    lines: |
      <no><end>; <no><end>; <no>(,|.) <bad><end>; <bad><end>; <no>(,|) (thanks|thank you)<end>; (sorry,|wait,|hmm,|actually) <bad><end>
      I (don't|do not) (want|need) (that|it|a shared one|insurance|the extra)<end>; <no>, (that's all|nothing else|I'm good|I'm fine)<end>
  cancel:
    count: 300
    lines: |
      (please |just |ok |sorry, |actually, |no, ||)<stop>( please| now||)<end>; (I want to|I'd like to|can you|let's|I need you to|could we|how do I) <halt>(?||.)
      <stop>, (I changed my mind|I'll do it later|I don't need it); <halt>
  skip:
    count: 70
    lines: |
      (skip|pass on|leave out|can we skip|let's skip|I want to skip) (this|that|it|this one|this question|that question)(?|); (skip|pass|next|next question|move on)
      I (don't know|have no idea|am not sure|can't remember|can't say|'d rather not say|prefer not to answer|don't want to tell you)( yet| that|)<end>
      (ask me something else|not sure|no idea|dunno|come back to that later|do I have to answer that?|none of your business)
  repeat:
    count: 70
    lines: |
      (can you|could you|please|) (repeat|repeat that|say that again|say it again|repeat the question|go over that again)( please|)(?|)
      (sorry|pardon|what|huh|come again|sorry, what|one more time)?; I (didn't|did not) (catch|get|hear) that; what (did you say|was that|was the question)(?|)
  handoff:
    count: 90
    lines: |
      (I want to|I need to|can I|let me|I'd like to|please let me) (talk|speak|chat) (to|with) <staff>(?|); (get me|connect me to|put me through to|transfer me to|I want) <staff>
      (human|agent|operator|representative|real person|customer service)( please|!|); is there <staff> I can (talk|speak) to(?|)

# Regular expressions for whole words, matched in lower case. `flows/local/words.py` says what each is for.
words:
  "yes": "y|yes|yeah|yea|yep|yup|ya|aye|sure|ok|okay|correct|right|exactly|absolutely|definitely|certainly|of course|true|confirm(ed)?"
  "no": "n|no|nope|nah|negative|false"
  negation: "no|nope|nah|not|never|neither|nor|without|cannot|\\w+n['’]t|dont|doesnt|cant|wont|isnt|wrong|incorrect|refuse|decline|disagree"
  harmless_negation: "not bad|no (problem|worries|objections?|issues?)|not a problem|(do not|don['’]?t|wouldn['’]?t|won['’]?t) mind|why not|can['’]?t wait"
  hedge: "but|guess|however|although|unless|if|maybe|perhaps|wait|except|instead|actually|change|rather|later|hold on|first|before"
  correction: "no|nope|not|actually|sorry|oops|wait|instead|rather|change[ds]?|meant|mean|mistake|wrong|correction|switch|make (it|that)|should be|but"
  changing: "wrong|incorrect|not (right|correct)|change|changed|different|another|correct the|fix|edit|mistake"
  bounding: "after|before|(later|earlier) than|(day|time|anything) but|apart from|other than"
  approving: "go on|perfectly|accurate|sounds (like a plan|about right)|splendid|brilliant|fantastic|terrific|super|cool|grand|okey|good|fine|great|perfect|excellent|lovely|nice|wonderful|awesome|alright|works?|suits?|go ahead|go for it|(do|book|send|got|have|that['’]?s|that is) it|please do|proceed|carry on|agreed?|approved?|happy|all set|spot on|will do|indeed|no (problem|objections?)|why not|👍"
  inquiring: "(is|are|was|will|would|do|does|did|can|could|may|should|must|what|when|where|why|who|which|how)(?! (about|you (?!have|do|take|sell|offer|accept)|it be possible|it possible|(i|we) (do|make|have|get|come|book|change|move|go|try|say|put|use|just|also)\\b))"
  supposing: "if (i|we)|how (do|can|would) (i|we)|(can|could|may) (i|we) \\w+( it| this)? (later|afterwards|for free)"
  offering: "ok|okay|possible|available|availability|free|fine|good|alright|better|open|works?|suits?|anything|something|any|one|ones|slots?|spaces?|instead|still|options?|time|day|around|about|near|maybe|too|late|early|then|else|other"
  on_behalf: "for|under|to|name|it"
  wishing: "want|wanna|need|(would|(i|we)['’]?d) like|please|let['’]?s|help me"
  polite: "(can|could|may|might) (i|we|you)|how (do|can) (i|we)|(is it|would it be) possible"
  neutral: "that|this|it|its|they|is|are|was|be|will|would|should|s|ll|d|m|that['’]s|it['’]s|thats|that['’]ll|that['’]d|sounds?|looks?|seems?|for|to|with|by|me|us|i|i['’]m|i['’]d|am|we|you|you['’]re|ve|have|do|did|the|a|my|all|very|really|quite|so|just|then|now|and|well|oh|ah|much|lot|many|thanks?|thx|cheers|please|pls|want|wanted|need|like|love|what|details?|everything|absolutely|totally|let['’]?s|can|thing|one|course|of|great|hi|out|on|as|pleas"
  declining: "keep|leave (it|that|things)|i['’]?m (fine|good|ok|okay|alright)(?! with)|i am (fine|good)(?! with)|i['’]?ll pass|rather not"
  waiting: "(just )?(one|a|1|two|2) (sec|secs|second|moment|mo|min|mins|minute|minutes)|(hold|hang) on|bear with me|brb|let me (check|think|see|look|find)|give me \\w+ (sec|secs|seconds?|mins?|minutes?)|i['’]?ll think"
  unsuitable: "(is|are|['’]s) (too|no good|bad|wrong|not|impossible)|(does|do|wo)n['’]?t (work|suit)|isn['’]?t"
  relative: "more|less|fewer|extra|later|earlier|additional"
  scaling: "(half|third|thirds|quarter|quarters|tenth|fifth|percent|rest|part|all but|some)( of)?( the| my)?|double|twice|triple|(less|more|fewer) than|under|over|at (least|most)|up to|times|plus|another|by"
  scaled: "grand|dozen|lakhs?|crores?|mil|bn|cents?|pence|pennies|p|paise|per ?cent|%|times|each"
  minus: "minus|negative"
  instead: "instead|rather"
  one: "one|a single"
  urging: "y|go ahead|go on|go for it|(do|book|send|cancel|move) it|please do|proceed|confirm(ed)?"
  firm_yes: "yes|yeah|yep|yup|correct|that('s|’s| is) (right|correct)"
  zero: "no|zero|without( any)?"
  accompanying: "with"
  datelike: "next|this|last|week|morning|afternoon|evening|today|tomorrow|or|at|on"
  rejected: "(anything|any \\w+|everything|all) but|not|instead of|rather than|except|can['’]?t (do|make)|cannot (do|make)"
  undoing: "cancel\\w*|stop|delete|remove"
  cancelling: "(cancel|stop|abort|quit|scrap|discard|terminate|abandon|halt|ditch|void|annul|forget|drop) (it|that|this|everything)|^\\W*(cancel|stop|abort|quit|exit|scrap|discard|terminate|abandon|halt|never ?mind)\\W*$"
  from: "from|leav(e|es|ing)|depart\\w*|origin\\w*|start\\w*|begin\\w*|pick ?-?(\\w+ )?up|check(ing)? ?-?in|source|sender|outbound|out of|my|mine"
  to: "to|into|until|till|through|destination|arriv\\w+|going|head(ed|ing)|visit|end(s|ing)?|finish\\w*|drop ?-?off|check(ing)? ?-?out|return\\w*|back|recipient|receiv\\w+|their|his|her"
  by_the_way: "by the way|btw|one more thing"
  clause_end: "and then|and also|and|then|but|also|plus|after that"
  small: "a|an|the|of|for|to|in|on|at|by|or|and|is|are|be|it|its|this|that|these|which|what|whom?|where|when|how|whether|you|your|i|my|me|we|user|users|user's|s|do|does|would|like|want|wants|will|shall|should|can|have|has|with|from|please|number|name|type|many|much|there|any|e|g|as|if|so"
  lead_in: "(i|we)(['’]d| would| will|['’]ll)? ?(like|want|need|prefer|take|have|choose|meant)|its|(it|that|this)(['’]s| is| was| should be)|(make|change) (it|that)( to)?|(let['’]s )?go with|how about|what about|just|maybe|try|um+|uh+|oh|well|ok|okay|yes|yeah|no|sorry|actually|please"
  tail: "please|thanks|thank you|instead|then|i think|is fine|would be (good|great|fine)"
  informing: "get|check|find|search|show|list|view|tell|say|see|look|retriev\\w+|display|answer|explain|inquir\\w+|provide|give|track|status|balance|help|hours"
  weekdays: "monday|tuesday|wednesday|thursday|friday|saturday|sunday|tomorrow"
  naming: "names?"
  labelling: "names?|nickname|label|title|called"
  calling: "(?<!\\bi )(?<!\\bwe )(?<!you )(?<!i['’]m )(?<!i am )called|named|(en)?titled|labell?ed|(call|name|label) it"
  joining: "a|an|the|of|and"
  shifting: "next|last|this coming"
  infinitive: "to(?= (?!(the|an?|which|whom?|what|where|your?|this|that)\\b)\\w)"
  confirming: "confirm\\w*|sure|agree\\w*|consent|approve\\w*|proceed"
  asking: "(like|want|wants|need|needs|wish|has|have|how many|how much) to|to (find|be|go ahead|call|book)"
  requesting: "I want to"
  at: "at"
  ordinals: ["first|former|1st", "second|latter|2nd", "third|3rd"]
  # What a slot holds, by the first of these that its name has, or else its description or its question.
  kinds:
    email: "e-?mail"
    phone: "(tele)?phone|mobile"
    code: "(account|order|card|booking|reference|customer|policy|tracking|flight|invoice|serial|ticket|confirmation|member\\w*) (number|no|code|id)|id|iban|pin|zip|postcode|code"
    number: "number of|how many|quantity|count|age|party size|how old"
    money: "amount|price|budget|cost|how much|sum|fee"
    datetime: "date and time|time and date|day and time|datetime"
    time: "time|o'clock"
    date: "date|day|birthday|deadline|when"
    duration: "duration|how long"
    free: "reason|why|message|comment|feedback|complaint|description|describe|note|details|issue|problem|symptoms?|question|query|subject|went wrong"
    address: "address|street"
    city: "city|town|country|region|area|airport"
    place: "destination|location|place|where|origin|pick ?up|station"
    title: "song|track|album|movie|film|event|show|concert|title|book|game|playlist|podcast|product"
    venue: "hotel|restaurant|salon|shop|store|clinic|theat(re|er)|cinema|venue|branch|company|business|property|attraction"
    provider: "dentist|doctor|stylist|therapist|physician|provider|vet|artist"
    person: "recipient|payee|person|contact|patient|customer|guest|passenger|who|whom|surname|your name|(first|last|full) name|^name$"
  # Words for what is counted, which stand for each other. The first group is meant when no word is given.
  units:
    - "people|persons?|guests?|riders?|travell?ers?|passengers?|party|group|tickets?|seats?|diners?|us|attendees?"
    - "day(['’]?s)?|nights?"
    - "bed ?rooms?|beds?"
    - "bath ?rooms?|baths?"
    - "rooms?"
    - "adults?|grown ?-?ups?"
    - "child|children|kids?"
