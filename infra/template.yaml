AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Pagewire relay. It joins MCP hosts to the web pages and programs that dial in.

Parameters:
  AllowedOrigins:
    Type: String
    Description: The origins of pages that may connect, with commas between them.
    # Only forms that the relay accepts, so that a mistake stops the deploy and not the first request.
    AllowedPattern: '^[\s,]*((\*|loopback|file:|[A-Za-z][A-Za-z0-9+.-]*://(\*|(\*\.)?[A-Za-z0-9_.-]+|\[[0-9a-f:]+\])(:([0-9]{1,5}|\*))?/?)([\s,]+|$))+$'
    ConstraintDescription: must look like https://trips.example.com,https://*.example.com

# `sam deploy --guided` asks for every parameter, so what few people change is here.
Mappings:
  Settings:
    Front:
      # With "true", at most `Concurrency` requests and open streams run at once.
      Capped: "false"
      Concurrency: 500
      Memory: 512
      # In seconds: the longest call (at most 840), and how long a stream stays open, and billed, after the last one.
      Clocks: call=600,idle=600
    Socket:
      Memory: 512
      MessagesPerSecond: 2000
      Burst: 1000
    Adapter:
      # The Lambda Web Adapter's public layer. Outside the commercial regions, its makers use other accounts.
      Account: "753240598075"
      Layer: LambdaAdapterLayerArm64:28
    Logs:
      Days: 90

Conditions:
  Capped: !Equals [!FindInMap [Settings, Front, Capped], "true"]

Globals:
  Function:
    CodeUri: .
    Runtime: python3.13
    Architectures: [arm64]
    Environment:
      Variables:
        PAGEWIRE_STACK: !Ref AWS::StackName
        PAGEWIRE_ORIGINS: !Ref AllowedOrigins
        PAGEWIRE_TABLE: !Ref Table
        PAGEWIRE_SIGNING_SECRET: !GetAtt SigningSecret.Id
        PAGEWIRE_GATEWAY_URL: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live

Resources:
  Api:
    Type: AWS::Serverless::WebSocketApi
    Properties:
      Name: !Ref AWS::StackName
      StageName: live
      # Required, and unused: a frame is not JSON, so each takes the default route.
      RouteSelectionExpression: $request.body.route
      Routes:
        $connect: { FunctionArn: !GetAtt Socket.Arn }
        $default: { FunctionArn: !GetAtt Socket.Arn }
        $disconnect: { FunctionArn: !GetAtt Socket.Arn }
      DefaultRouteSettings:
        ThrottlingRateLimit: !FindInMap [Settings, Socket, MessagesPerSecond]
        ThrottlingBurstLimit: !FindInMap [Settings, Socket, Burst]
        # A trace would write payloads to a log.
        DataTraceEnabled: false

  Socket:
    Type: AWS::Serverless::Function
    Metadata: { BuildMethod: makefile, WorkingDirectory: .. }
    Properties:
      Description: Keeps the directory of apps, and passes their replies to the front.
      Handler: relay_lambda.socket_lambda.handler
      MemorySize: !FindInMap [Settings, Socket, Memory]
      Timeout: 25
      Role: !GetAtt SocketRole.Arn
      LoggingConfig: { LogGroup: !Ref SocketLog }
      Environment:
        Variables:
          PAGEWIRE_JOIN_SECRET: !GetAtt JoinKey.Id

  Front:
    Type: AWS::Serverless::Function
    Metadata: { BuildMethod: makefile, WorkingDirectory: .. }
    Properties:
      Description: Serves MCP hosts over HTTP. A share's token is the permission.
      Handler: run.sh
      MemorySize: !FindInMap [Settings, Front, Memory]
      Timeout: 900
      ReservedConcurrentExecutions: !If [Capped, !FindInMap [Settings, Front, Concurrency], !Ref AWS::NoValue]
      Role: !GetAtt FrontRole.Arn
      LoggingConfig: { LogGroup: !Ref FrontLog }
      Layers:
        - !Sub
          - arn:${AWS::Partition}:lambda:${AWS::Region}:${Account}:layer:${Layer}
          - Account: !FindInMap [Settings, Adapter, Account]
            Layer: !FindInMap [Settings, Adapter, Layer]
      FunctionUrlConfig: { AuthType: NONE, InvokeMode: RESPONSE_STREAM }
      Environment:
        Variables:
          AWS_LAMBDA_EXEC_WRAPPER: /opt/bootstrap
          AWS_LWA_INVOKE_MODE: response_stream
          AWS_LWA_READINESS_CHECK_PATH: /health
          PORT: "8080"
          PAGEWIRE_CLOCKS: !FindInMap [Settings, Front, Clocks]
          PAGEWIRE_SOCKET_URL: !Sub wss://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live

  # It has no backup, since the apps' heartbeats write every row again.
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{ AttributeName: id, AttributeType: S }]
      KeySchema: [{ AttributeName: id, KeyType: HASH }]
      TimeToLiveSpecification: { AttributeName: expires, Enabled: true }
      SSESpecification: { SSEEnabled: true }

  JoinKey:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      Description: Lets an app open a session on the Pagewire relay, and nothing else.
      GenerateSecretString:
        PasswordLength: 32
        ExcludePunctuation: true
        # The same again, for emulators that read only this.
        ExcludeCharacters: '!"#$%&''()*+,-./:;<=>?@[\]^_`{|}~'

  SigningSecret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      Description: Signs the Pagewire relay's reply addresses. No person needs to read it.
      GenerateSecretString:
        PasswordLength: 48
        ExcludePunctuation: true
        ExcludeCharacters: '!"#$%&''()*+,-./:;<=>?@[\]^_`{|}~'

  SocketLog:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      RetentionInDays: !FindInMap [Settings, Logs, Days]

  FrontLog:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      RetentionInDays: !FindInMap [Settings, Logs, Days]

  SocketRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: sts:AssumeRole }]
      Policies:
        - PolicyName: socket
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: execute-api:ManageConnections
                Resource: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/live/POST/@connections/*
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!GetAtt JoinKey.Id, !GetAtt SigningSecret.Id]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt SocketLog.Arn

  FrontRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: sts:AssumeRole }]
      Policies:
        - PolicyName: front
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
              # The front faces the internet, so it may not write a session's row.
              - Effect: Allow
                Action: [dynamodb:UpdateItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike: { dynamodb:LeadingKeys: ["code#*", "count#*", born] }
              - Effect: Allow
                Action: execute-api:ManageConnections
                Resource: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/live/POST/@connections/*
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !GetAtt SigningSecret.Id
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt FrontLog.Arn

  Alarms:
    Type: AWS::SNS::Topic

  SocketErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The socket function fails. Read its log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{ Name: FunctionName, Value: !Ref Socket }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 5
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  SocketThrottles:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Lambda has no concurrency left for apps' messages. Raise the quota, or cap the front.
      Namespace: AWS/Lambda
      MetricName: Throttles
      Dimensions: [{ Name: FunctionName, Value: !Ref Socket }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  FrontErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The front crashes or runs out of time. Read its log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{ Name: FunctionName, Value: !Ref Front }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 5
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  FrontThrottles:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Hosts get 429. Raise the front's cap, or Lambda's concurrency quota.
      Namespace: AWS/Lambda
      MetricName: Throttles
      Dimensions: [{ Name: FunctionName, Value: !Ref Front }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  PostsRefused:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: API Gateway refuses posts to sockets. Raise the stage's throttle, or the quota.
      Namespace: Pagewire
      MetricName: Throttles
      Dimensions: [{ Name: service, Value: !Ref "AWS::StackName" }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 50
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  StoreErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The table cannot be read or written.
      Namespace: Pagewire
      MetricName: StoreErrors
      Dimensions: [{ Name: service, Value: !Ref "AWS::StackName" }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 5
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  CodeGuessing:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Someone is guessing six-character codes.
      Namespace: Pagewire
      MetricName: WrongGuesses
      Dimensions: [{ Name: service, Value: !Ref "AWS::StackName" }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 200
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      # Dashboards' names are shared by all regions.
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Use", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["Pagewire", "Calls", "service", "${AWS::StackName}"],
            ["Pagewire", "CallsFailed", "service", "${AWS::StackName}"],
            ["Pagewire", "Shares", "service", "${AWS::StackName}"],
            ["Pagewire", "Pairings", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Turned away", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["Pagewire", "Refusals", "service", "${AWS::StackName}"],
            ["Pagewire", "WrongGuesses", "service", "${AWS::StackName}"],
            ["Pagewire", "BadFrames", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Faults", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["Pagewire", "Throttles", "service", "${AWS::StackName}"],
            ["Pagewire", "StoreErrors", "service", "${AWS::StackName}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${Front}", {"label": "Front Errors"}],
            ["AWS/Lambda", "Throttles", "FunctionName", "${Front}", {"label": "Front Throttles"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${Socket}", {"label": "Socket Errors"}],
            ["AWS/Lambda", "Throttles", "FunctionName", "${Socket}", {"label": "Socket Throttles"}]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Sockets", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["AWS/ApiGateway", "ConnectCount", "ApiId", "${Api}"],
            ["AWS/ApiGateway", "MessageCount", "ApiId", "${Api}"],
            ["AWS/ApiGateway", "ExecutionError", "ApiId", "${Api}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Running at once", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
            ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${Front}", {"label": "Front ConcurrentExecutions"}],
            ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${Socket}", {"label": "Socket ConcurrentExecutions"}]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Billed milliseconds", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["AWS/Lambda", "Duration", "FunctionName", "${Front}", {"label": "Front Duration"}],
            ["AWS/Lambda", "Duration", "FunctionName", "${Socket}", {"label": "Socket Duration"}]]}}
        ]}

Outputs:
  RelayUrl:
    Description: The relay's address, for `pagewire doctor`, the shell and Python apps.
    Value: !GetAtt FrontUrl.FunctionUrl
  ScriptTag:
    Description: For each page. Put the join key in it.
    # The second script is pagewire/static/loader.js.
    Value: !Sub >-
      <script type="pagewire" src="${FrontUrl.FunctionUrl}pagewire.js" data-connect data-key="JOIN_KEY"></script>
      <script>"use strict";(()=>{var n=document.defaultView,a=document.querySelector("script[type=pagewire]"),w=new Promise((m,b)=>{let i={tag:a,arrived:m},{src:l,integrity:y,crossOrigin:x,nonce:h}=a,g=()=>b(Error("Pagewire did not load")),p=(e,t)=>document.head.appendChild(Object.assign(e,{integrity:y,crossOrigin:x,nonce:h,onerror:g},t)),C=document.readyState==="loading"&&a.nextElementSibling===document.currentScript,P=()=>p(C?a.cloneNode():Object.assign(document.createElement("script"),{src:l}),{type:"",onload:g});if(p(document.createElement("link"),{rel:"preload",as:"script",href:l,onload:P}),n.Pagewire)return;let s=(e,t)=>{let o=e,r=(...c)=>w.then(()=>o[t]!==r&&o[t]?.(...c));o[t]??=r},u=e=>{if("_pagewire"in e)return;let t=e.document;"modelContext"in t||(Object.getPrototypeOf(t).modelContext=new EventTarget);let o=e.ModelContext?.prototype??t.modelContext,r=o.registerTool,c=[];e._pagewire={context:o,register:r,calls:c},o.registerTool=async function(...d){c.push(d);try{await r.apply(this,d)}catch{d.refused=!0}},s(o,"getTools"),s(o,"executeTool")};n.Pagewire={loading:i,navigationTool:e=>({navigation:e})},s(n.Pagewire,"connect"),s(n.Pagewire,"portal"),u(n),i.observer=new MutationObserver(()=>{for(let e=0;e<n.length;e++)try{u(n[e])}catch{}}),i.observer.observe(n.document,{subtree:!0,childList:!0})});w.catch(()=>{});})();</script>
  ReadJoinKey:
    Description: Run this to read the join key.
    Value: !Sub aws secretsmanager get-secret-value --region ${AWS::Region} --secret-id ${JoinKey.Id} --query SecretString --output text
  SocketUrl:
    Description: Apps dial this, so a firewall and a page's connect-src must allow it beside the relay's address.
    Value: !Sub wss://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
  JoinKeySecret:
    Description: For rotating the join key.
    Value: !GetAtt JoinKey.Id
  SigningSecret:
    Description: For rotating the signing secret.
    Value: !GetAtt SigningSecret.Id
  AlarmTopic:
    Description: Subscribe to this to hear of alarms.
    Value: !Ref Alarms
