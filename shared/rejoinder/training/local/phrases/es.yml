# Model-written, from no data set. `phrases.py` explains the notation.
lists:
  weekday: lunes; martes; miércoles; jueves; viernes; sábado; domingo
  month: enero; febrero; marzo; abril; mayo; junio; julio; agosto; septiembre; octubre; noviembre; diciembre
  date: |
    <weekday>; el <weekday>; el <weekday>; (el próximo|este) <weekday>; el <weekday> que viene; hoy; mañana; mañana; pasado mañana; (el |)<1-28> de <month>
    el <1-28> de <month> de <2024-2031>; <1-28>/<1-12>(/<2024-2031>|); el <weekday> <1-28>; el día <1-28>; en <count> (días|semanas); la próxima semana
  hour: <2-12>; <2-12>; dos; tres; cuatro; cinco; seis; siete; ocho; nueve; diez; once; doce
  sure_time: las <hour>; las <hour> y (media|cuarto); las <hour> de la (mañana|tarde|noche); (las |)<7-22>:(00|15|30|45); la una; mediodía; las <hour> menos cuarto
  time: <sure_time>
  count: <1-9>; <1-30>; dos; dos; tres; cuatro; cinco; seis; ocho; diez; doce; veinte
  number: <count>; <count>; <count>; <10-999>; <1-99>,<10-99>
  money: (<5-2000>|<1-500>,<10-99>|cincuenta|cien|doscientos|mil) (euros|euros|€|pesos|dólares); $<5-999>
  unit: personas; personas; adultos; niños; entradas; billetes; boletos; plazas; habitaciones; noches; días; semanas; unidades
  thing: |
    una cita; una mesa; una habitación; un hotel; un vuelo; un taxi; un billete; un piso; una pizza; una transferencia; un médico; mi tarjeta; mi cita
    mi pedido; un coche; una reparación; una cuenta; mi reserva; una película; un paquete
  verb: reservar; reservar; pedir; buscar; comprar; hacer; concertar; cambiar; mover; anular; cancelar; bloquear; consultar; alquilar; ver
  want: quiero; quisiera; me gustaría; necesito; tengo que; puedo; puede; puedes; podría; ayúdame a; cómo puedo
  hello: ; ; ; ; Hola,; Buenos días,; Buenas,; Espera,; Antes de eso,
  please: ; ; ; ; ; , por favor; por favor; , gracias; si es posible
  end: ; ; .; .; !
  opening: ; ; ; ; ; Sí,; Pues; Eh,; Bueno,; Vale,
  fixing: No,; No,; No.; Mejor; Espera,; Perdón,; Ay no,; Sí, pero; Me equivoqué,; En realidad; No, mejor
  choose: quiero; prefiero; mejor; digamos; pensaba en; quise decir; es; que sea; ponga; quizá; cámbialo a; me viene bien
  fine: está bien; me viene bien; sería perfecto; me parece bien; estaría bien
  field: el nombre; la fecha; el día; la hora; el destino; la ciudad; la dirección; el importe; el destinatario
  when: "{date}; para {date}; (a|a|sobre|para) {time}; {date} a {time}; {date} a {time}; (desde|de) {date} hasta {date}"
  where: (en|a|desde|de|cerca de) {city}; de {city} a {city}; (en|al|en el) {venue}; en {venue} en {city}
  many: para {number} <unit>; para {number} <unit>; para {number}; por {number} <unit>
  detail: <when>; <when>; <where>; <where>; <many>; (con|a|para) {person}; de {money}
  any: "{person}; {city}; {venue}; {title}; {date}; {date}; {time}; {number} <unit>; {number}; {money}"
  name: "{person}; {person}; {city}; {venue}; {title}"
  statement: |
    <choose> <any>; <choose> <detail>; <any> <fine>; <field> es <any>; (quiero|me gustaría|vamos a) (ir|salir|llegar|comer|venir) <detail>
    (voy|salgo|viajamos|vivo|sería|hay algo|tienen algo) <detail>; (somos|necesito|solo|seremos) {number}( <unit>|); <detail>; <detail> <detail>
    (me llamo|mi nombre es|soy|a nombre de|el nombre es) {person}; (envía|transfiere|manda) {money}( a {person}|)
    (mi|el) número de (cuenta|cliente|pedido) es {code}; no <any>, sino <any>; (pon|quiero ver) {title}; se llama <name>
  topic: la inflación; los dinosaurios; aparcamiento; las comisiones; el horario; el fútbol; los impuestos; el seguro; perros; la privacidad
  "yes": sí; sí; si; claro; vale; de acuerdo; correcto; exacto; ok; por supuesto; perfecto; eso es; dale; sí, por favor
  good: está bien; es correcto; me parece bien; adelante; resérvalo; lo confirmo; todo correcto; así está bien; me viene bien; hazlo
  "no": no; no; no; para nada; de ninguna manera; mejor no; nunca; no gracias; qué va
  bad: eso está mal; no es correcto; no me viene bien; no lo reserves; no quiero eso; todavía no; así no; no me interesa; es incorrecto
  halt: cancelar; parar; dejarlo; cancelar esto; cancelarlo todo; terminar; salir
  staff: una persona; un humano; un agente; alguien; un empleado; atención al cliente

acts:
  inform:
    count: 850
    lines: |
      <opening> <statement><please><end>; <opening> <statement><please><end>; <fixing> <statement><end>; <fixing> <any><please><end>; <any>; <name>
      <opening> <any><please><end>; <statement> y <statement><end>; ¿(qué tal|puede ser) <any>?
  choice:
    count: 30
    lines: (una revisión|vegetariana|la grande|azul|una limpieza|por correo|dolor de garganta|clase turista|me la robaron)( por favor|)
  request:
    count: 300
    lines: |
      <hello> <want> <verb> <thing><end>; <hello> <want> <verb> <thing> <detail>( <detail>|)<end>; <hello> (necesito|busco|quiero) <thing>( <detail>|)<end>
      <want> (enviar|transferir) ({money}|dinero)( a {person}|)<end>; he perdido <thing>; <want> <verb> <thing> y <verb> <thing>
  question:
    count: 130
    lines: |
      (¿|)(qué es|qué sabes de|explícame|hay|cómo funciona|cuánto cuesta) <topic>(?|); (¿|)(dónde|cuándo|por qué) (está|fue|hay) (la entrada|la guerra|<topic>)(?|)
      ¿quién (inventó el teléfono|ganó ayer)?; ¿cuánto (mide|pesa|dura) (la luna|un elefante|eso)?; ¿(puedo|tengo que) (pagar en efectivo|llevar a mi perro)?
  chitchat:
    count: 50
    lines: |
      (hola|buenos días|buenas tardes|buenas)(|!); (¿|)(cómo estás|qué tal|quién eres|eres un robot|cómo te llamas)(?|); cuéntame un chiste
      (gracias|muchas gracias|adiós|hasta luego|un momento|qué buen día|eres genial)(|!)
  affirm:
    count: 100
    lines: <yes><end>; <yes>, <good><end>; <good><end>; <yes>, gracias<end>; sin problema
  deny:
    count: 70
    lines: <no><end>; <no>, <bad><end>; <bad><end>
  cancel:
    count: 70
    lines: |
      <halt>( por favor|)<end>; (quiero|prefiero|podemos) <halt><end>; (cancela|cancélalo|para|basta|olvídalo|déjalo|da igual|no importa|alto)<end>
      he cambiado de opinión; ya no quiero hacerlo; ya no hace falta
  skip:
    count: 25
    lines: (saltar|siguiente pregunta|paso|no lo sé|ni idea|prefiero no decirlo|podemos saltar esto)<end>
  repeat:
    count: 25
    lines: (¿|)(cómo|perdón|puede repetirlo|otra vez por favor|cuál era la pregunta|repite eso|qué has dicho)?
  handoff:
    count: 30
    lines: (quiero|puedo|necesito) hablar con <staff><end>; páseme con <staff>; agente por favor

words:
  "yes": "s[ií]|claro|vale|de acuerdo|correcto|exacto|ok|por supuesto|dale|true"
  "no": "no|false"
  negation: "no|nunca|jamás|ni|nada|ning[uú]n\\w*|sin|tampoco|mal|incorrecto"
  harmless_negation: "sin problema|no hay problema|por qué no|no me importa"
  hedge: "pero|aunque|quizás?|tal vez|espera|excepto|mejor|cambia\\w*|luego|antes|primero"
  correction: "no|mejor|en realidad|perdón|espera|c[aá]mbia\\w*|quise decir|equivoqué|sino|pero|que sea"
  changing: "mal|incorrect[oa]|cambi\\w+|otr[oa]|corregir|equivocad[oa]"
  bounding: "(después|antes) del?|menos|salvo"
  approving: "bien|perfecto|genial|adelante|confirmo|hazlo|resérvalo|eso es|sin problema|👍"
  inquiring: "¿?(hay|qué|cuándo|dónde|por qué|quién|cuánto|cuánta|cómo|tienen?|es)(?! (tal|posible))"
  supposing: "qué pasa si|cómo puedo"
  offering: "posible|libre|disponible|bien|algo|hueco|mejor"
  on_behalf: "para|nombre( de)?"
  wishing: "quiero|queremos|quisiera|necesito|me gustaría|por favor"
  polite: "puedo|puedes?|podría|podemos|es posible"
  neutral: "eso|es|está|así|me|nos|lo|la|para|mí|muy|todo|pues|y|gracias|muchas|por|favor|parece|viene|de"
  declining: "mantén\\w*|mantener\\w*|déjal[oa]"
  waiting: "un (momento|segundo|minuto)|déjame (ver|pensar)"
  unsuitable: "es (muy|demasiado)|no (me )?(va|viene|sirve)"
  relative: "más|menos"
  scaling: "(mitad|tercio|cuarto|doble|menos|más) de|al menos|como (mucho|máximo|mínimo)"
  scaled: "céntimos?|centavos?|por ciento|%|veces"
  minus: "menos"
  instead: "en su lugar|mejor"
  one: "una? sol[oa]"
  urging: "adelante|confirm\\w*|hazlo"
  firm_yes: "sí|correcto|exacto"
  zero: "sin|ningún|ninguna"
  accompanying: "con"
  datelike: "próximo|este|semana|mañana|hoy|el"
  rejected: "no|en (vez|lugar) del?|excepto"
  cancelling: "cancélalo|olvídalo|déjalo|^\\W*(cancela|cancelar|basta|parar)\\W*$"
  from: "desde|de|del|origen|salida|salgo|inicio|entrada"
  to: "a|al|hasta|hacia|destino|llegada|fin|vuelta|regreso|destinatario|adónde"
  by_the_way: "por cierto|otra cosa"
  clause_end: "y luego|y también|y|luego|pero|además|después"
  small: "el|la|los|las|una?|de|del|para|por|a|al|en|o|y|es|son|qué|que|cuál|quién|dónde|cuándo|cómo|si|usted|su|tu|yo|mi|me|le|quiere|quiero|desea|puedo|con|favor|cuánt[oa]s?|nombre|número"
  lead_in: "quiero|prefiero|necesito|me gustaría|es|sería|mejor|quizá|pues|bueno|vale|sí|no|por favor"
  tail: "por favor|gracias|está bien"
  informing: "consulta\\w*|ver|muestra|mostrar|busca\\w*|lista\\w*|estado|saldo|informa\\w*"
  weekdays: "martes|miércoles|jueves|viernes|sábado|domingo"
  naming: "nombre"
  labelling: "nombre|título|etiqueta"
  calling: "titulad[oa]|que se llame|con el título( de)?"
  joining: "el|la|los|las|de|del|y"
  shifting: "próxim[oa]"
  undoing: "cancel\\w+|cancél\\w+|anul\\w+"
  confirming: "confirm\\w+|seguro|acepta\\w*"
  asking: "(nombre|fecha|día|hora|número|ciudad|tipo|lugar) del?|a qué"
  requesting: "Quiero"
  at: "a"
  ordinals: ["primer[oa]?", "segund[oa]", "tercer[oa]?"]
  kinds:
    email: "correo|e-?mail"
    phone: "teléfono|móvil|celular"
    code: "número de (cuenta|pedido|cliente|tarjeta|reserva)|código|iban|pin|dni"
    number: "número de|cuánt[oa]s|cantidad de|edad|personas"
    money: "importe|precio|presupuesto|monto|cuánto|cantidad"
    datetime: "fecha y hora|día y hora"
    time: "hora"
    date: "fecha|d[ií]a|cuándo"
    duration: "duración|cuánto tiempo"
    free: "motivo|razón|por qué|mensaje|comentario|queja|descripción|problema"
    address: "dirección|domicilio|calle"
    city: "ciudad|país|región|zona"
    place: "destino|origen|lugar|a?dónde"
    title: "canción|película|evento|concierto|título|producto"
    venue: "hotel|restaurante|tienda|clínica|sucursal|empresa"
    provider: "médic[oa]|doctora?|dentista|peluquer[oa]"
    person: "destinatario|paciente|cliente|quién|llama|apellidos?|nombre"
  units: ["personas?|comensales|pasajeros?|entradas?|billetes?|boletos?|plazas?", "días?|noches?", "dormitorios?|camas?", "baños?", "habitaci(ón|ones)",
    "adult[oa]s?", "niñ[oa]s?"]
