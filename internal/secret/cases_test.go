package secret

import "strings"

// fileCases holds texts by path, marked as expand reads them.
func fileCases() map[string][]string {
	return map[string][]string{
		".env": {
			"PASSWORD='«Xk9m$Q2v Lp8#Zr4Tw7k»'", "API_TOKENS=«RND»,«RND»\nMAX_TOKENS=4096", "DB_PASSWORDS=/run/secrets/db",
			"USER=app\nDB_PASSWORD=«PW!»\nPORT=5432", "export API_TOKEN='«RND»' # rotate", "PGPASSWORD=«a;b&c=d9,x» # prod", "JWT_SECRET=«supersecret»",
			"DB_PASSWORD=\nPORT=1", "DB_PASSWORD=${VAULT_DB}", "DB_PASSWORD=$OTHER", "DB_PASSWORD=‹changeme›", "API_KEY=‹your-api-key-here›", "API_KEY=<key>",
			"DB_PASSWORD_FILE=/run/secrets/db", "PWD=/home/app", "TOKEN_TTL=3600", "DB_PASSWORD=«pa$$w0rd!x»", "GITHUB_PAT=«RND»", "GPG_KEY=RND",
			"DATABASE_URL=postgres://app:«PW!»@db.internal:5432/shop", "REDIS=redis://:«PW!»@cache:6379/0", "URL=amqp://app:«p@ss#W0rd»@mq/",
			"URL=postgres://app:${PASSWORD}@db/shop", "URL=postgres://user:‹password›@host/db", "URL=postgres://postgres:‹postgres›@localhost/db",
			"URL=https://example.com:8443/users/a@b.c", "URL=ssh://git@example.com:22/a.git", "IMAGE=oci://registry/app:1.2@sha256:abc", "DSN=app:«PW!»@tcp(db:3306)/shop",
			`CONN="Server=db;User Id=sa;Password=«PW!»;Encrypt=true"`, "C=AccountName=shop;AccountKey=«RND==»;EndpointSuffix=core.windows.net",
			"URL=jdbc:mysql://db/shop?user=app&password=«PW!»&ssl=true", "AWS_SECRET_ACCESS_KEY=‹wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY›",
		},
		"main.tf": {
			"api_tokens = [\n  \"«RND»\",\n  var.more,\n]\nzones = [\"RND\"]",
			"variable \"admin\" {\n  default = \"«RND»\"\n  sensitive = true\n}\nvariable \"zone\" {\n  default = \"RND\"\n}",
			"variable \"admin\" {\n  sensitive = true\n}\nvariable \"zone\" {\n  default = \"RND\"\n}",
			"resource \"kubernetes_secret_v1\" \"db\" {\n  metadata {\n    name = \"db\"\n  }\n  data = {\n    host = \"‹db›\"\n    \"a.b\" = \"«RND»\"\n    c = var.c\n  }\n  type = \"Opaque\"\n}",
			`password = "«PW!»"`, `password = sensitive("«PW!»")`, "password = var.db_password", "password = random_password.db.result", `password = "${var.p}"`,
			`password = aws_ssm_parameter.db.value`, `password = file("pw.txt")`, `password_policy = "long-phrases"`, `http_tokens = "optional"`, "password = null",
			`password = var.env == "prod-1" ? var.p : "«PW!»"`, `password = coalesce(var.p, "«PW!»")`, `password = try(local.m["db-2024-prod"], null)`,
			`secret_id = "prod/db"`, "x = { for k, v in var.m : k => { password = v } }", `password = var.x != "" ? var.x : local.y`,
			"variable \"db_password\" {\n  description = \"The default is weak\"\n  validation {\n    condition = length(var.x) > 1\n  }\n  default = \"«PW!»\"\n}",
			"variable \"db_password\" {\n  type = string\n}\nvariable \"size\" {\n  default = \"db.t3.micro9\"\n}",
			"resource \"aws_ssm_parameter\" \"db\" {\n  name = \"/prod/db/password\"\n  type = \"SecureString\"\n  value = \"«PW!»\"\n}",
			"resource \"azurerm_key_vault_secret\" \"db\" {\n  name = \"db\"\n  value = \"«RND»\"\n}",
			"user_data = <<EOF\n#!/bin/bash\nexport DB_PASSWORD=«PW!»\necho done\nEOF", "password = <<-EOT\n  «PW!»\n  EOT\nport = 1",
			`secret_string = jsonencode({ username = "app", password = "«PW!»" })`, `secret_string = "«RND»"`, `raw_key = "«RND»"`, `plaintext_value = "«RND»"`,
			`environment = [{ name = "DB_PASSWORD", value = "«PW!»" }, { name = "HOST", value = "db-1.internal" }]`, `key = "state/prod.tfstate"`,
		},
		"app.yaml": {
			"api_keys:\n- «RND»\n- «RND»\nzone: RND",
			"db:\n  password: «PW!» # prod\n  host: db", "password: '«it''s-4-Secret»'", "password: &pw «PW!»\nagain: *pw", "password: *pw", "password: «123456»",
			"password: «correct horse battery staple»", "password: >-\n  «PW!»\nhost: db", "password:\n  «PW!»\nhost: db", "password:\nhost: db",
			"password: {{ .Values.password }}", `password: "{{ vault_password }}"`, "token: ${{ secrets.TOKEN }}", "password: ${DB_PASSWORD:-«PW!»}", "password: ${DB_PASSWORD:?set it}",
			"password: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3133", "password: ENC[AES256_GCM,data:RND,type:str]", "password: !Ref DbPassword", "password: ‹$2y$10$RND›",
			"secretName: db-credentials", "existingSecret: db2-Credentials", "secret: ‹grafana-admin›", "secretKey: ‹admin-password›", "passwordKey: postgres-password", "id-token: write",
			"automountServiceAccountToken: false", "update_password: on_create", "sudo: ALL=(ALL) NOPASSWD:ALL", "- /etc/passwd:/etc/passwd:ro", "image: vault/secret:1.2.3-alpine3",
			"- name: DB_PASSWORD\n  value: «PW!»\n- name: HOST\n  value: db-1.internal", "- value: \"«PW!»\"\n  name: DB_PASSWORD", "- {name: API_TOKEN, value: «RND»}",
			"- name: HOST\n  value: db-1.internal\n- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db, key: password}\n- name: X\n  value: db-2.internal",
			"DBPassword:\n  Type: String\n  Default: «PW!»\nOther:\n  Default: abc12345", "password:\n  description: The password\n  type: string", "- POSTGRES_PASSWORD=«PW!»",
			"args:\n  - --password\n  - «PW!»\n  - --verbose", `args: ["--token", "«RND»", "--port", "80"]`, "- --client-secret=«RND»", "- --password-stdin\n- registry1",
			"headers:\n  Authorization: Bearer «RND»", "Authorization: Basic «LOGIN64»", `Authorization: "Bearer {{ token }}"`, "authorization:\n  type: Bearer",
			"user:\n  client-key-data: «PEM64»\n  token: «RND»", "certificate-authority-data: " + encode(pem("CERTIFICATE")), "# Set the password: see the manual",
			"data:\n  username: ‹YXBw›\n  password: «PW64»\n  pin: ‹Y2hhbmdlbWU=›\nkind: Secret\nmetadata:\n  name: db\n---\nkind: ConfigMap\ndata:\n  mode: fast",
			"kind: Secret\ndata:\n  password: ‹Y2hhbmdlbWU=›\n  token: {{ .Values.t | b64enc }}", "kind: Secret\nstringData:\n  host: ‹db›\n  anything: «RND»\n  admin: ${ADMIN}",
			"items:\n- apiVersion: v1\n  data:\n    .dockerconfigjson: «" + encode(`{"auths":{"r":{"auth":"`+encode("ci:"+random(20, base62))+`"}}}`) + "»\n  kind: Secret\n- data:\n    a: b\n  kind: ConfigMap",
			"kind: Secret\nstringData: {‹a: b›}", "kind: Secret\ndata:\n  auth: ‹" + encode("ops:$apr1$"+random(30, base62)) + "›",
			"ref:\n  kind: Secret\n  name: db\ndata:\n  mode: fast", "kind: SealedSecret\nspec:\n  encryptedData:\n    password: ‹AgRND›",
		},
		"app.json": {
			`{"user": "app", "password": "«PW!»", "port": 1}`, `{"password": "«a\"b9-Quoted»"}`, `{"password": null, "token": "", "secret": {"name": "db"}}`,
			`[{"name": "DB_PASSWORD", "value": "«PW!»"}, {"value": "«RND»", "name": "API_TOKEN"}, {"name": "A", "value": "abc12345"}]`,
			`{"adminPassword": {"value": "«PW!»"}}`, `{"script": "set -e\nDB_PASSWORD=«PW!»\nrun"}`, `{"config": "{\"password\":\"«PW!»\",\"port\":1}"}`,
			`{"private_key": "«` + strings.ReplaceAll(pem("PRIVATE KEY"), "\n", `\n`) + `»", "id": 1}`, `{"auths": {"r": {"auth": "«LOGIN64»"}}}`,
			`{"data": {"a": "‹YXBw›", "password": "«PW64»"}, "kind": "Secret", "metadata": {"name": "db"}}`, `{"password": "‹Enter your password›"}`,
		},
		"config.py": {
			`DB_PASSWORD: str = "«PW!»"`, `connect(host="db", password="«PW!»")`, `def login(user, password='«PW!»'):`, `{"api_key": "«RND»"}`, `SECRET_KEY = b"«RND»"`,
			`boto3.client("s3", aws_secret_access_key="«RND»")`, `os.environ["DB_PASSWORD"] = "«PW!»"`, `os.getenv("DB_PASSWORD", "«PW!»")`, `if password == "«PW!»":`,
			"SECRET_KEY = (\n    \"«RND»\"\n)", `password = os.environ["DB_PASSWORD"]`, "connect(password=password)", "def login(user, password=None):", "password: str",
			`password = getpass("Password: ")`, `dsn = "password=" + password`, `sql = "password='" + p + "'"`, `password = f"‹{prefix}-x›"`, `PASSWORD_FIELD = "password"`,
			`PASSWORD = "‹password›"`, `ENV_TOKEN = "‹GITHUB_TOKEN›"`, `token = "‹identifier›"`, `kwargs["NextToken"] = "abc12345"`, `fields = ("password", "email2024")`,
			`RESET_PASSWORD = "‹auth.resetPassword2›"`, `DB_PASSWORD = "«Otter.Password82»"`, `password = "«Otter.Password82»"`,
			`run("mysql -u root -p«PW!» shop")`, `# password = ‹hunter2›`,
			`get(url, auth=("admin", "«PW!»"))`, `HTTPBasicAuth(user, "«PW!»")`, `smtp.login("ops", "«PW!»")`, "get(url, auth=(user, password))", `check_auth(request, "admin")`,

			`token = "«PW!»"`, `app.config['SECRET_KEY'] = '«dev-key-9x7Q»'`, `password = options.password or "«PW!»"`,
			"def f():\n    \"\"\"Call f(password='‹PW!›').\"\"\"\n    return \"\"\"password='«PW!»'\"\"\"", `badge = "https://ci/badge.svg?token=‹RND›"`, `apiKey = "‹oauth2.google.serviceAccount›"`,
			`HEX_PAT = "[0-9A-F]{1,4}"`, `print(f"password=‹{password!r}›")`, `if key.startswith("-----BEGIN RSA PRIVATE KEY-----"):`,
		},
		"main.go": {`const password = "«PW!»"`, `var apiKey string = "«RND»"`, `Config{Password: "«PW!»", Port: 1}`, `token := next()`, `Token: p.token,`},
		"deploy.sh": {
			`id && echo "root:«PW!»" | chpasswd && ls`, "echo app:«PW!» | sudo chpasswd", `echo "root:$PASSWORD" | chpasswd`, "chpasswd < users.txt",
			"PGPASSWORD=«PW!» psql -h db", "PGPASSWORD= psql -h db", `TOKEN="$(vault read -field=t x)"`, "tool --password «PW!» --host db", `tool --token "$TOKEN"`,
			`curl -H "Authorization: Bearer «RND»" https://api`, `curl -H "Authorization: token $T"`, "curl -s \\\n  -u deploy:«PW!» https://api", "docker login -u ci -p «PW!» registry",
			"docker run --name mysql -p3306:3306 mysql", `psql -c "ALTER USER app WITH PASSWORD '«PW!»'"`, `mysql -e "CREATE USER app IDENTIFIED BY '«PW!»'"`, `read -p "Password: " pw`,
		},
		"Dockerfile":        {"ENV DB_PASSWORD «PW!»", "ENV A=1 DB_PASSWORD=«PW!» B=2", `ARG NPM_TOKEN="«RND»"`, "ARG NPM_TOKEN\nRUN true", "RUN --mount=type=secret,id=npm npm ci"},
		"app.ini":           {"[db]\npassword = «PW!»\nhost = db", "password = ‹%(db_password)s›"},
		"app.properties":    {"spring.datasource.password=«PW!»", "spring.datasource.password=${db.password:«PW!»}", "db.password=ENC(RND)"},
		"redis.conf":        {"requirepass «PW!»\nport 6379", "proxy_pass http://app1:8080;", "password requisite pam_deny.so"},
		".netrc":            {"machine api login ci password «PW!»"},
		".npmrc":            {"//registry.example.com/:_authToken=«RND»"},
		"settings.xml":      {"<password>«PW!»</password>", `<add key="DbPassword" value="«PW!»"/><add key="Host" value="db-1"/>`, `<user name="a" password="«PW!»"/>`, "<password>${env.P}</password>"},
		"key.pem":           {"«PEM»\n" + pem("CERTIFICATE"), "‹" + pem("ENCRYPTED PRIVATE KEY") + "›", pem("PUBLIC KEY"), "‹-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----›"},
		"key.ppk":           {"PuTTY-User-Key-File-3: ssh-ed25519\nEncryption: none\nPrivate-Lines: 1\n«RNDRND»"},
		"package-lock.json": {`{"js-token": "‹RND›"}`},
		"README.md":         {"Pass --token to log in, or use a Bearer token.", "password: ‹admin›", "password: ‹PW!›"},
		"values.yaml": {
			"TURN_PASSWORD: ‹coturn-credentials/TURN_PASSWORD›", "#cli-password=‹qwerty›", "k3s_token: «s1cret0»",
			`- "DB_PASSWORD=«correct horse battery»"`, "key: ‹RND›", "password: «Prod_Db_Password_9x»",
			"access_key: ‹longhorn›", "license_key: ‹bsd-original›",
			"client_secret: $__env{CLIENT_SECRET}", "secret_key: ‹11111111-1111-1111-1111-111111111111›", "clientRequestToken: RND", "about: a thing identified by 'name'",
			"kind: Secret\ndata:\n  tls.key: ‹base64 encoded key›\n  password: ‹changeme›", `password: '‹[a-z0-9]{8,}›'`, "# SHOULD PASS: ‹<Enter› text>",
		},
		"Makefile": {`echo "PASS: $$pass_count"`},
	}
}

// messageCases holds texts that have no path, of which only the masking matters.
func messageCases() []string {
	return []string{
		"login user=bob password=‹x› from=10.0.0.1", "password=‹x›", "sent Bearer ‹x› upstream", "Authorization: Bearer ‹abc› status=401", "Authorization: Basic ‹LOGIN64›",
		`level=info msg="retry with token=‹abc›" attempt=2`, `body="{\"password\":\"‹x›\",\"user\":\"bob\"}" status=400`, "login failed password: ‹letmein› for bob",
		"password: ‹purple monkey dishwasher›", "config map[password:‹letmein› user:bob]", "{User:bob Password:‹letmein›}", "GET /hook?token=‹abc›&page=2 200",
		"dial postgres://app:‹x›@db:5432/shop: refused", "clone https://‹RND›@example.com/a.git", "Cookie: ‹sid=abc; theme=dark›", "X-Api-Key: ‹abc›", "--db-password ‹x› --port 1",
		`{"password": ‹1234›, "port": 1}`, `{"msg": "bad password=‹a\u00e9b›\u0026to=1", "n": 1}`, `{"values": "password: |\n  ‹a\n  b›\nport: 1"}`, "https://a.blob.example/c?sv=1&sig=‹RND%3D›&se=2", `password "‹hunter2›" was refused`,
		`{"last-applied": "{\"data\":{\"a\":\"‹YXBw›\"},\"kind\":\"Secret\"}\n"}`, "token ‹eyJRND.eyJRND.RND›.", "before\n‹PEM›\nafter",
		"‹-----BEGIN PRIVATE KEY-----\nRNDRND\nRND›\nand the next line", "‹RNDRND\nAb3=›\n-----END PRIVATE KEY-----", `password: "‹hunter2›" is too short`,
		"[OUTPUT]\n    HTTP_User app\n    HTTP_Passwd ‹letmein›\n    tls On", "BASIC_AUTH=‹admin:letmein›", "NEO4J_AUTH=‹neo4j/letmein›", "--basic-auth=‹admin:letmein› --port 1",

		"DB_PASSWORD missing", "NEO4J_AUTH=none", "AUTH=auth:8080", "AUTH=https://login/a", "AUTH=shop/auth:1.2", "AUTH=shop/auth",
		`http_tokens is "optional"`, `token: "x" is not declared`, "secretName: foo", "password = var.x", `secret "db-credentials" not found`, "max_tokens=100",
		"failed to get token: connection refused", "invalid token: expired", "password: must not be empty", "open /var/run/secrets/token: no such file", "use a bearer token",
		`Bearer realm="registry"`, "Basic authentication is off", "arn:aws:secretsmanager:eu-west-1:1:secret:db-AbC123", "password=***REDACTED***", "bypass=1 monkey=banana",
		"token=${{ secrets.TOKEN }}", "pass --password or set it", "commit 3f786850e387550fdab836ed7e6dc881de23001b", "password authentication failed for user \"app\"",
	}
}
